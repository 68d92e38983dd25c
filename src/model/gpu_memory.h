/* The names under which a trace holds GPU memory. docs/why-it-is-slow.md describes the events. */
#pragma once

/* Counters, in bytes. The name of the heap follows each prefix. */
#define UT_HEAP_COUNTER_PREFIX "GPU memory: "
#define UT_BUDGET_COUNTER_PREFIX "GPU memory budget: "

/* An instant with the role ALLOCATE, which gives the present state of one object. */
#define UT_ALLOCATION_INSTANT "gpu_allocation"
