/* What the macros of <utrace/cpu.h> expand to. Not for direct use; but programs compile it in, so
 * its layouts, numbers and functions are part of the ABI. */
#ifndef UTRACE_CPU_INLINE_H
#define UTRACE_CPU_INLINE_H

#ifndef UTRACE_CPU_H
#error "Include <utrace/cpu.h> instead."
#endif

#ifndef U_TRACE_DEFAULT_GROUP
#define U_TRACE_DEFAULT_GROUP "utrace"
#endif
#ifndef U_TRACE_GROUP
#define U_TRACE_GROUP U_TRACE_DEFAULT_GROUP
#endif

#ifdef __cplusplus
#define U_TRACE_CONSTANT_(value) constexpr int u_trace_constant_ = (value)
#else
#define U_TRACE_CONSTANT_(value)    \
    enum {                          \
        u_trace_constant_ = (value) \
    }
#endif

#define U_TRACE_JOIN_(a, b) U_TRACE_JOIN_NOW_(a, b)
#define U_TRACE_JOIN_NOW_(a, b) a##b
#define U_TRACE_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define U_TRACE_INLINE_ static inline __attribute__((always_inline, unused))

/* A thread's records follow this header. Each is whole 64-bit words, the first of them ticks << 8 |
 * type. */
struct u_trace_chunk {
    uint32_t used; /* bytes from the chunk's start; stored with release, after the record */
    uint32_t unused;
};

struct u_trace_thread {
    struct u_trace_chunk *chunk;
    uint32_t state; /* equals u_trace_cpu_state while this thread may take the inline path */
    uint32_t depth; /* open scopes; the chunk always has room for all their ends */
};

/* One for each use of a macro with a constant name. */
struct u_trace_site {
    uint32_t id;  /* of the library's copy of the name; 0 before the first use */
    void *format; /* parsed; the library's */
};

enum {
    U_TRACE_CHUNK_SIZE_ = 32768,
    U_TRACE_RECORD_END_ = 1,
    U_TRACE_RECORD_BEGIN_ = 2, /* its second word is the site's id */
    U_TRACE_STATE_OFF_ = 0,
    U_TRACE_STATE_UNKNOWN_ = 1 /* the environment has not been read yet */
};

U_TRACE_BEGIN_DECLS

/* Changes whenever threads have to look at the library again. */
extern U_TRACE_API uint32_t u_trace_cpu_state;

/* glibc keeps room for a little such storage in libraries that dlopen() loads. */
#ifdef __GLIBC__
#define U_TRACE_THREAD_LOCAL_ __thread __attribute__((tls_model("initial-exec")))
#else
#define U_TRACE_THREAD_LOCAL_ __thread
#endif
extern U_TRACE_API U_TRACE_THREAD_LOCAL_ struct u_trace_thread u_trace_this_thread;

U_TRACE_API bool u_trace_cpu_start(void);

/* Each begin returns a token for the end; 0 needs none. `site` is NULL for a name that may vary. */
U_TRACE_API uint32_t u_trace_scope_begin_slow(struct u_trace_site *site, const char *group,
                                              const char *name);
U_TRACE_HOT_API uint32_t u_trace_scope_begin_format(struct u_trace_site *site, const char *group,
                                                    const char *format, ...)
    __attribute__((format(printf, 3, 4)));
U_TRACE_API uint32_t u_trace_scope_begin_linked(const char *group, const char *name,
                                                struct u_trace_flow *flow, uint64_t submission_id);
U_TRACE_API uint32_t u_trace_scope_begin_args(struct u_trace_site *site, const char *group,
                                              const struct u_trace_arg *args, uint32_t count,
                                              const char *name);
U_TRACE_API uint32_t u_trace_scope_begin_args_format(struct u_trace_site *site, const char *group,
                                                     const struct u_trace_arg *args, uint32_t count,
                                                     const char *format, ...)
    __attribute__((format(printf, 5, 6)));
U_TRACE_API void u_trace_scope_end_slow(uint32_t token);

U_TRACE_END_DECLS

/* The library lets a thread take the inline path only where this counter is fit for it. */
U_TRACE_INLINE_ uint64_t u_trace_read_counter_(void)
{
    uint64_t ticks = 0;
#if defined(__x86_64__) || defined(__i386__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

U_TRACE_INLINE_ uint32_t u_trace_cpu_state_(void)
{
    return __atomic_load_n(&u_trace_cpu_state, __ATOMIC_RELAXED);
}

U_TRACE_INLINE_ bool u_trace_cpu_is_on_(void)
{
    uint32_t state = u_trace_cpu_state_();
    return __builtin_expect(state != U_TRACE_STATE_OFF_, 0) &&
           (U_TRACE_LIKELY_(state != U_TRACE_STATE_UNKNOWN_) || u_trace_cpu_start());
}

/* Whether the thread may open a scope with a record of `size` bytes, with no help from the library.
 */
U_TRACE_INLINE_ bool u_trace_can_open_(const struct u_trace_thread *thread, uint32_t size)
{
    return thread->state == u_trace_cpu_state_() &&
           thread->chunk->used + size + 8 * (thread->depth + 1) <= U_TRACE_CHUNK_SIZE_;
}

U_TRACE_INLINE_ void u_trace_put_word_(struct u_trace_chunk *chunk, uint32_t offset, uint64_t word)
{
    __builtin_memcpy((char *)chunk + offset, &word, sizeof(word));
}

U_TRACE_INLINE_ uint32_t u_trace_scope_begin_(struct u_trace_site *site, const char *group,
                                              const char *name)
{
    struct u_trace_thread *thread = &u_trace_this_thread;
    /* Acquire: whoever reads this record must find the name that another thread registered. */
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (!U_TRACE_LIKELY_(id && u_trace_can_open_(thread, 16)))
        return u_trace_scope_begin_slow(site, group, name);

    struct u_trace_chunk *chunk = thread->chunk;
    uint32_t used = chunk->used;
    thread->depth++;
    u_trace_put_word_(chunk, used + 8, id);
    u_trace_put_word_(chunk, used, u_trace_read_counter_() << 8 | U_TRACE_RECORD_BEGIN_);
    __atomic_store_n(&chunk->used, used + 16, __ATOMIC_RELEASE);
    return thread->state;
}

U_TRACE_INLINE_ void u_trace_scope_end_(const uint32_t *token)
{
    if (__builtin_expect(!*token, 1))
        return;
    struct u_trace_thread *thread = &u_trace_this_thread;
    if (!U_TRACE_LIKELY_(*token == u_trace_cpu_state_() && thread->depth)) {
        u_trace_scope_end_slow(*token);
        return;
    }

    struct u_trace_chunk *chunk = thread->chunk;
    uint32_t used = chunk->used;
    thread->depth--;
    u_trace_put_word_(chunk, used, u_trace_read_counter_() << 8 | U_TRACE_RECORD_END_);
    __atomic_store_n(&chunk->used, used + 8, __ATOMIC_RELEASE);
}

/* `is_constant` is settled here and now. After inlining, one site could see several literals.
 */
#define U_TRACE_WITH_SITE_(is_constant, call)     \
    __extension__({                               \
        U_TRACE_CONSTANT_(is_constant);           \
        static struct u_trace_site u_trace_site_; \
        call;                                     \
    })
#define U_TRACE_BEGIN_FIXED_(name, is_constant)                                        \
    U_TRACE_WITH_SITE_(is_constant,                                                    \
                       u_trace_constant_ != 0                                          \
                           ? u_trace_scope_begin_(&u_trace_site_, U_TRACE_GROUP, name) \
                           : u_trace_scope_begin_slow(U_TRACE_NULL_, U_TRACE_GROUP, name))
#define U_TRACE_BEGIN_PLAIN_(name) U_TRACE_BEGIN_FIXED_(name, __builtin_constant_p(name))
#define U_TRACE_BEGIN_FORMAT_(format, ...)                                                  \
    U_TRACE_WITH_SITE_(                                                                     \
        __builtin_constant_p(format),                                                       \
        u_trace_scope_begin_format(u_trace_constant_ != 0 ? &u_trace_site_ : U_TRACE_NULL_, \
                                   U_TRACE_GROUP, format, __VA_ARGS__))

#define U_TRACE_BEGIN_ANY_(...) \
    U_TRACE_CHOOSE_(U_TRACE_BEGIN_PLAIN_, U_TRACE_BEGIN_FORMAT_, __VA_ARGS__)(__VA_ARGS__)

#define U_TRACE_BEGIN_WITH_(list, ...)                                                          \
    U_TRACE_WITH_ARGS_(                                                                         \
        list, U_TRACE_WITH_SITE_(__builtin_constant_p(U_TRACE_FIRST_(__VA_ARGS__, )),           \
                                 U_TRACE_CHOOSE_(u_trace_scope_begin_args,                      \
                                                 u_trace_scope_begin_args_format, __VA_ARGS__)( \
                                     u_trace_constant_ != 0 ? &u_trace_site_ : U_TRACE_NULL_,   \
                                     U_TRACE_GROUP, U_TRACE_ARRAY_, __VA_ARGS__)))
#define U_TRACE_FIRST_(first, ...) first

/* `one` for one argument, `f` for more. */
#define U_TRACE_CHOOSE_(one, f, ...)                                                             \
    U_TRACE_34TH_(__VA_ARGS__, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, f, \
                  f, f, f, f, f, f, f, f, f, f, one, )
#define U_TRACE_34TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, \
                      z, A, B, C, D, E, F, G, chosen, ...)                                       \
    chosen

#ifndef U_TRACE_DISABLE

#define U_TRACE_IS_ON_() u_trace_cpu_is_on_()
#define U_TRACE_DECLARE_(condition, begin)                     \
    const uint32_t U_TRACE_JOIN_(u_trace_scope_, __COUNTER__)  \
        __attribute__((cleanup(u_trace_scope_end_), unused)) = \
            (condition) && U_TRACE_IS_ON_() ? (begin) : 0u
#define U_TRACE_CPU_FUNCTION_(type, name, parameters, when_disabled) \
    U_TRACE_API type name parameters;

#else

/* Dead code still has its arguments checked, and its variables count as used. */
#define U_TRACE_IS_ON_() false
#define U_TRACE_DECLARE_(condition, begin)                                              \
    const uint32_t U_TRACE_JOIN_(u_trace_scope_, __COUNTER__) __attribute__((unused)) = \
        U_TRACE_IS_ON_() && (condition) ? (begin) : 0u
#undef U_TRACE_BEGIN_FIXED_
#undef U_TRACE_BEGIN_FORMAT_
#undef U_TRACE_BEGIN_WITH_
#define U_TRACE_BEGIN_WITH_(list, ...) \
    U_TRACE_WITH_ARGS_(list, ((void)u_trace_args_, U_TRACE_BEGIN_ANY_(__VA_ARGS__)))
#define U_TRACE_BEGIN_FIXED_(name, is_constant) u_trace_scope_begin_slow(U_TRACE_NULL_, "", name)
#define U_TRACE_BEGIN_FORMAT_(...) u_trace_scope_begin_format(U_TRACE_NULL_, "", __VA_ARGS__)
#define U_TRACE_CPU_FUNCTION_(type, name, parameters, when_disabled)                        \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") \
        U_TRACE_INLINE_ type name parameters                                                \
    {                                                                                       \
        when_disabled;                                                                      \
    }                                                                                       \
    _Pragma("GCC diagnostic pop")

#endif

#define U_TRACE_WHEN_ON_(call) (U_TRACE_IS_ON_() ? (call) : (void)0)

#endif
