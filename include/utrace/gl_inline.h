/* What the macros of <utrace/gl.h> expand to. Not for direct use; but programs compile it in, so
 * its layouts, numbers and functions are part of the ABI. */
#ifndef UTRACE_GL_INLINE_H
#define UTRACE_GL_INLINE_H

#ifndef UTRACE_GL_H
#error "Include <utrace/gl.h> instead."
#endif

/* One for each use of a macro. */
struct u_trace_gl_site {
    struct u_trace_site cpu, gpu;
};

/* What a block needs to end its scope. `id` is 0 where none began. */
struct u_trace_gl_scope {
    uint64_t id;
    uint64_t cpu_token;
};

/* The flags of a begin. */
#define U_TRACE_GL_CONSTANT_NAME_ 1u
#define U_TRACE_GL_BLOCK_ 2u

U_TRACE_BEGIN_DECLS

/* 0 once the library knows that the process has no interposer. */
extern U_TRACE_API uint32_t u_trace_gl_scope_state;

/* Whether anything would record a scope on this thread. */
U_TRACE_API bool u_trace_gl_scope_wanted(void);

U_TRACE_API struct u_trace_gl_scope u_trace_gl_scope_begin(uintptr_t variable,
                                                           struct u_trace_gl_site *site,
                                                           uint32_t flags, const char *group,
                                                           const struct u_trace_arg *args,
                                                           uint32_t count, const char *name);
U_TRACE_API struct u_trace_gl_scope
u_trace_gl_scope_begin_format(uintptr_t variable, struct u_trace_gl_site *site, uint32_t flags,
                              const char *group, const struct u_trace_arg *args, uint32_t count,
                              const char *format, ...) __attribute__((format(printf, 7, 8)));

/* An `id` of 0 ends the context's innermost U_TRACE_GL_BEGIN. */
U_TRACE_API void u_trace_gl_scope_end(uint64_t id, uint64_t cpu_token);

U_TRACE_END_DECLS

U_TRACE_INLINE_ struct u_trace_gl_scope u_trace_gl_no_scope_(void)
{
    struct u_trace_gl_scope none = {0, 0};
    return none;
}

#ifndef U_TRACE_DISABLE

#define U_TRACE_GL_HAS_INTERPOSER_() __atomic_load_n(&u_trace_gl_scope_state, __ATOMIC_RELAXED)
#define U_TRACE_GL_IS_ON_()                                                             \
    (__builtin_expect((U_TRACE_GL_HAS_INTERPOSER_() | u_trace_cpu_state_()) != 0, 0) && \
     u_trace_gl_scope_wanted())
#define U_TRACE_GL_ATTRIBUTES_ __attribute__((cleanup(u_trace_gl_scope_end_), unused))

U_TRACE_INLINE_ void u_trace_gl_scope_end_(const struct u_trace_gl_scope *scope)
{
    if (__builtin_expect(scope->id != 0, 0))
        u_trace_gl_scope_end(scope->id, scope->cpu_token);
}

#define U_TRACE_GL_CALL_(flags, args, count, ...)                                                  \
    U_TRACE_WITH_SITE_OF_(                                                                         \
        struct u_trace_gl_site, __builtin_constant_p(U_TRACE_FIRST_(__VA_ARGS__, )),               \
        U_TRACE_CHOOSE_(u_trace_gl_scope_begin, u_trace_gl_scope_begin_format, __VA_ARGS__)(       \
            U_TRACE_VARIABLE_, &u_trace_site_,                                                     \
            u_trace_constant_ != 0 ? (flags) | U_TRACE_GL_CONSTANT_NAME_ : (flags), U_TRACE_GROUP, \
            args, count, __VA_ARGS__))
#define U_TRACE_GL_END_() (U_TRACE_GL_HAS_INTERPOSER_() ? u_trace_gl_scope_end(0, 0) : (void)0)

#else

/* Dead code still has its arguments checked, and its variables count as used. */
static inline __attribute__((unused)) void u_trace_gl_check_name_(const char *name)
{
    (void)name;
}

static inline __attribute__((format(printf, 1, 2), unused)) void
u_trace_gl_check_format_(const char *format, ...)
{
    (void)format;
}

#define U_TRACE_GL_IS_ON_() false
#define U_TRACE_GL_ATTRIBUTES_ __attribute__((unused))
#define U_TRACE_GL_CALL_(flags, args, count, ...)                                                 \
    ((void)(args),                                                                                \
     U_TRACE_CHOOSE_(u_trace_gl_check_name_, u_trace_gl_check_format_, __VA_ARGS__)(__VA_ARGS__), \
     u_trace_gl_no_scope_())
#define U_TRACE_GL_END_() ((void)0)

#endif

#define U_TRACE_GL_IF_ON_(call) (U_TRACE_GL_IS_ON_() ? (call) : u_trace_gl_no_scope_())
#define U_TRACE_GL_OPEN_(flags, ...) \
    U_TRACE_GL_IF_ON_(U_TRACE_GL_CALL_(flags, U_TRACE_NULL_, 0, __VA_ARGS__))
#define U_TRACE_GL_OPEN_WITH_(flags, list, ...)      \
    U_TRACE_GL_IF_ON_(U_TRACE_WITH_ARGS_(            \
        list, U_TRACE_GL_CALL_(flags, u_trace_args_, \
                               sizeof(u_trace_args_) / sizeof(u_trace_args_[0]), __VA_ARGS__)))
#define U_TRACE_GL_DECLARE_(begin) \
    U_TRACE_GL_DECLARE_AS_(U_TRACE_JOIN_(u_trace_scope_, __COUNTER__), begin)
#define U_TRACE_GL_DECLARE_AS_(variable, begin)                     \
    const struct u_trace_gl_scope variable U_TRACE_GL_ATTRIBUTES_ = \
        U_TRACE_WITH_VARIABLE_(U_TRACE_ADDRESS_(variable), begin)

#endif
