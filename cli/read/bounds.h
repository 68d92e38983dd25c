/* What bounds a reader's memory. docs/reading-traces.md and the refusals state each of these. */
#pragma once

#include <stddef.h>

/* A fuzzer's small inputs must reach the limits, and the edges of the input's window. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define UT_MIB ((size_t)1 << 10)
#else
#define UT_MIB ((size_t)1 << 20)
#endif

#define UT_LIMIT_PREAMBLE UT_MIB /* other output before the trace */
#define UT_LIMIT_LINE UT_MIB     /* a line, a CSV row or a JSON value */
#define UT_LIMIT_JSON_DEPTH 32
#define UT_LIMIT_CONTEXTS 256
#define UT_LIMIT_TRACEPOINTS (4 * UT_MIB) /* all distinct names in a print format */
#define UT_LIMIT_PACKET (32 * UT_MIB)     /* also what a compressed packet unpacks to */
#define UT_LIMIT_STATE (96 * UT_MIB)      /* Perfetto's sequences, tracks and interned texts */
#define UT_LIMIT_ARGS 1024                /* of one event */
#define UT_LIMIT_ARGS_SIZE (4 * UT_MIB)
#define UT_LIMIT_NAMES (32 * UT_MIB) /* further names of ranges are passed on without an id */
