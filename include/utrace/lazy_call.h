/* Lets a generated trace_NAME() skip its arguments while the tracepoint is off. Not for direct use.
 *
 * trace_NAME is a function, and a macro of the same name stands in front of it. The macro leaves
 * the code as it is written wherever skipping could break it:
 * - with another number of arguments, as for a C++ method of that name or a compound literal;
 * - where the arguments' text has ++, -- or =, and so may have a side effect;
 * - with U_TRACE_EVALUATE_ARGUMENTS defined. */
#ifndef UTRACE_LAZY_CALL_H
#define UTRACE_LAZY_CALL_H

/* `marker` joined with the right number of arguments is defined as U_TRACE_LAZY_MATCH_. */
#ifdef U_TRACE_EVALUATE_ARGUMENTS
#define U_TRACE_LAZY_(function, marker, ...) function(__VA_ARGS__)
#else
#define U_TRACE_LAZY_(function, marker, ...)                                         \
    U_TRACE_LAZY_PICK_(U_TRACE_LAZY_JOIN_(marker, U_TRACE_LAZY_COUNT_(__VA_ARGS__)), \
                       U_TRACE_PLAIN_CALL_, )                                        \
    (function, __VA_ARGS__)
#endif
#define U_TRACE_LAZY_MATCH_ , U_TRACE_LAZY_CALL_

#define U_TRACE_PLAIN_CALL_(function, ...) function(__VA_ARGS__)

/* This starts with a function's name, so that a cast or :: may come before it. It calls the
 * function by a second name, which no C++ method hides. The compiler works
 * out the searches in the text. */
#define U_TRACE_LAZY_CALL_(function, ut, ...)                                               \
    u_trace_lazy_done_(__extension__({                                                      \
        struct u_trace *const u_trace_lazy_ut_ = (ut);                                      \
        if (__builtin_strstr(#__VA_ARGS__, "++") || __builtin_strstr(#__VA_ARGS__, "--") || \
            __builtin_strchr(#__VA_ARGS__, '=') ||                                          \
            __builtin_expect(function##_is_on(u_trace_lazy_ut_), 0))                        \
            function##_now_(u_trace_lazy_ut_, __VA_ARGS__);                                 \
        0;                                                                                  \
    }))

static inline __attribute__((always_inline, unused)) void u_trace_lazy_done_(int unused)
{
    (void)unused;
}

#define U_TRACE_LAZY_JOIN_(a, b) U_TRACE_LAZY_JOIN_NOW_(a, b)
#define U_TRACE_LAZY_JOIN_NOW_(a, b) a##b
#define U_TRACE_LAZY_PICK_(...) U_TRACE_LAZY_SECOND_(__VA_ARGS__)
#define U_TRACE_LAZY_SECOND_(first, second, ...) second

/* Counts up to 32, and gives 0 for 33 to 64. */
#define U_TRACE_LAZY_COUNT_(...)                                                                   \
    U_TRACE_LAZY_65TH_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, \
                       0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23,    \
                       22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, \
                       1, )
#define U_TRACE_LAZY_65TH_(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
                           _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30,  \
                           _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, _43, _44,  \
                           _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58,  \
                           _59, _60, _61, _62, _63, _64, chosen, ...)                             \
    chosen

#endif
