/* What bounds a reader's memory. docs/other-formats.md and the refusals state each of these. */
#pragma once

#include <stddef.h>

/* A fuzzer's small inputs must reach the limits, and the edges of the input's window. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define UT_MIB ((size_t)1 << 10)
#define UT_SORTING_MEMORY ((size_t)2048)
#else
#define UT_MIB ((size_t)1 << 20)
#define UT_SORTING_MEMORY (32 * UT_MIB) /* for each sort; the rest waits in a temporary file */
#endif

#define UT_LIMIT_PREAMBLE UT_MIB /* other output before the trace */
#define UT_LIMIT_VALUE UT_MIB    /* in Mesa's JSON, or a CSV cell with line breaks */
/* utrace prints up to 256 arguments of 64 KiB, and an escape makes four bytes of one. */
#define UT_LIMIT_LINE (80 * UT_MIB)
#define UT_LIMIT_JSON_DEPTH 32
#define UT_LIMIT_CHROME_DEPTH 256
#define UT_LIMIT_CHROME_VALUE (64 * UT_MIB)
#define UT_LIMIT_CHROME_KEY ((size_t)4096) /* a longer name of an argument is cut */
#define UT_LIMIT_CONTEXTS 256              /* at once; the one that was unused longest makes room */
#define UT_LIMIT_TRACEPOINTS (4 * UT_MIB)  /* all distinct names in a print format */
#define UT_LIMIT_PACKET (32 * UT_MIB)      /* also what a compressed packet unpacks to */
#define UT_LIMIT_OWN_PACKET                                                                \
    (256 * UT_MIB)                   /* the same for utrace, which may convert such a line \
                                      */
#define UT_LIMIT_STATE (96 * UT_MIB) /* another writer's sequences, tracks and names */
#define UT_LIMIT_ARGS 1024           /* of one event */
#define UT_LIMIT_ARGS_SIZE UT_LIMIT_LINE
#define UT_LIMIT_NAMES (32 * UT_MIB) /* further names of ranges are passed on without an id */

/* For how many packets an event of utrace's named tracks waits for earlier ones. The analysis
 * allows tracks to be twice as far apart. */
#define UT_SORTING_DISTANCE (UT_MIB / 8)

#define UT_LIMIT_OPEN_SLICES (UT_MIB / 8)
#define UT_TOO_MANY_OPEN_SLICES \
    "the slices that are open at once pass the limit of 131,072 or 96 MiB"
