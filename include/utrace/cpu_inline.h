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
#define U_TRACE_STRING_(name) U_TRACE_STRING_NOW_(name)
#define U_TRACE_STRING_NOW_(name) #name

/* A thread's records follow this header. Each is whole 64-bit words, the first of them ticks << 8 |
 * type. */
struct u_trace_chunk {
    uint32_t used; /* bytes from the chunk's start; stored with release, after the record */
    uint32_t unused;
};

struct u_trace_thread {
    struct u_trace_chunk *chunk;
    /* Equals u_trace_cpu_state while this thread may take the inline path. While the thread writes
     * a record, it holds the low half of the stack pointer instead, which is even where every state
     * of a recording is odd. That keeps a signal handler from writing into the same place. */
    uint32_t state;
    uint32_t depth; /* the words that the chunk keeps free for the ends of open scopes */
};

/* One for each use of a macro with a constant name. */
struct u_trace_site {
    uint32_t id;  /* of the library's copy of the name; 0 before the first use */
    void *format; /* parsed; the library's */
};

enum {
    U_TRACE_CHUNK_SIZE_ = 32768,
    U_TRACE_RECORD_OPEN_ = 32,  /* see u_trace_put_open_() */
    U_TRACE_RECORD_CLOSE_ = 33, /* its second word is the scope's token */
    U_TRACE_OPEN_SIZE_ = 24,
    U_TRACE_CLOSE_WORDS_ = 2,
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
extern U_TRACE_API U_TRACE_THREAD_LOCAL_ struct u_trace_thread u_trace_scope_thread;

/* The address of u_trace_scope_thread, for processors where the inline path cannot compute it. */
U_TRACE_API struct u_trace_thread *u_trace_find_thread(void);

U_TRACE_API bool u_trace_cpu_start(void);

/* Each of these opens a scope and returns a token, which identifies the scope when it is closed, on
 * any thread. A token of 0 needs no closing. `variable` is from U_TRACE_ADDRESS_(), and `site` is
 * NULL for a name that may vary. */
U_TRACE_API uint64_t u_trace_scope_open_slow(uintptr_t variable, struct u_trace_site *site,
                                             const char *group, const char *name);
U_TRACE_HOT_API uint64_t u_trace_scope_open_format(uintptr_t variable, struct u_trace_site *site,
                                                   const char *group, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
U_TRACE_API uint64_t u_trace_scope_open_linked(uintptr_t variable, const char *group,
                                               const char *name, struct u_trace_flow *flow,
                                               uint64_t submission_id);
U_TRACE_API uint64_t u_trace_scope_open_args(uintptr_t variable, struct u_trace_site *site,
                                             const char *group, const struct u_trace_arg *args,
                                             uint32_t count, const char *name);
U_TRACE_API uint64_t u_trace_scope_open_args_format(uintptr_t variable, struct u_trace_site *site,
                                                    const char *group,
                                                    const struct u_trace_arg *args, uint32_t count,
                                                    const char *format, ...)
    __attribute__((format(printf, 6, 7)));
U_TRACE_API void u_trace_scope_close_slow(uint64_t token);

/* What the macros of release 0.1 use. Their tokens do not identify a scope, so an end closes the
 * thread's innermost one. u_trace_this_thread is another name for u_trace_scope_thread: were they
 * one symbol, today's macros could bind to the variable of an older copy of the library. */
extern U_TRACE_API U_TRACE_THREAD_LOCAL_ struct u_trace_thread u_trace_this_thread;
U_TRACE_API uint32_t u_trace_scope_begin_slow(struct u_trace_site *site, const char *group,
                                              const char *name);
U_TRACE_HOT_API uint32_t u_trace_scope_begin_format(struct u_trace_site *site, const char *group,
                                                    const char *format, ...)
    __attribute__((format(printf, 3, 4)));
U_TRACE_API uint32_t u_trace_scope_begin_linked(const char *group, const char *name,
                                                struct u_trace_flow *flow, uint64_t submission_id);
U_TRACE_API void u_trace_scope_end_slow(uint32_t token);

U_TRACE_END_DECLS

/* A fiber may move to another thread inside a scope. A compiler assumes that the address of a
 * thread-local variable never changes within a function, so it must not see this computation. */
U_TRACE_INLINE_ struct u_trace_thread *u_trace_thread_(void)
{
#define U_TRACE_THREAD_SYMBOL_ U_TRACE_STRING_(u_trace_scope_thread)
    struct u_trace_thread *thread;
#if defined(__GLIBC__) && defined(__LP64__) && defined(__x86_64__)
    __asm__ volatile("{movq %%fs:0, %0|mov %0, qword ptr fs:[0]}\n\t"
                     "{addq " U_TRACE_THREAD_SYMBOL_ "@gottpoff(%%rip), %0|"
                     "add %0, qword ptr [rip + " U_TRACE_THREAD_SYMBOL_ "@gottpoff]}"
                     : "=r"(thread)
                     :
                     : "cc");
#elif defined(__GLIBC__) && defined(__LP64__) && defined(__aarch64__)
    uintptr_t offset;
    __asm__ volatile("mrs %0, tpidr_el0\n\t"
                     "adrp %1, :gottprel:" U_TRACE_THREAD_SYMBOL_ "\n\t"
                     "ldr %1, [%1, #:gottprel_lo12:" U_TRACE_THREAD_SYMBOL_ "]\n\t"
                     "add %0, %0, %1"
                     : "=r"(thread), "=r"(offset));
#else
    thread = u_trace_find_thread();
#endif
    return thread;
}

/* `local` is an address in the caller's frame, so that this is not moved before the frame exists.
 * The result is never above a live variable. */
U_TRACE_INLINE_ uintptr_t u_trace_stack_pointer_(uintptr_t local)
{
    uintptr_t pointer = local;
#if defined(__x86_64__) && defined(__LP64__)
    __asm__ volatile("{movq %%rsp, %0|mov %0, rsp}" : "=r"(pointer) : "r"(local));
#elif defined(__i386__)
    __asm__ volatile("{movl %%esp, %0|mov %0, esp}" : "=r"(pointer) : "r"(local));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, sp" : "=r"(pointer) : "r"(local));
#endif
    return pointer;
}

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

/* Marks the thread as writing. The caller has just found `state` equal to the global one. */
U_TRACE_INLINE_ void u_trace_begin_write_(struct u_trace_thread *thread, uintptr_t stack_pointer)
{
    __atomic_store_n(&thread->state, U_TRACE_CAST_(uint32_t, stack_pointer & 0xffffffffu),
                     __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

U_TRACE_INLINE_ void u_trace_end_write_(struct u_trace_thread *thread, uint32_t state)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&thread->state, state, __ATOMIC_RELAXED);
}

U_TRACE_INLINE_ void u_trace_put_word_(struct u_trace_chunk *chunk, uint32_t offset, uint64_t word)
{
    __builtin_memcpy(U_TRACE_REINTERPRET_(char *, chunk) + offset, &word, sizeof(word));
}

/* Writes the record that opens a scope, and returns the scope's token. Its words are
 *
 *     ticks and type | site id, and `variable` less the stack pointer | stack pointer
 *
 * From these the reader learns which stack the scope is on, and which earlier scopes a longjmp()
 * has skipped. It computes the same token, whose lowest byte is the record's type. */
U_TRACE_INLINE_ uint64_t u_trace_put_open_(struct u_trace_chunk *chunk, uint32_t offset,
                                           uint64_t stamp, uint32_t site, uintptr_t variable,
                                           uintptr_t stack_pointer)
{
    uint64_t distance = variable > 1 ? variable - stack_pointer : variable;
    distance |= distance >> 32 ? 0x80000000u : 0u; /* a far one must still be far in 32 bits */
    /* The reader's core had these cache lines last. */
    u_trace_prefetch_to_write_(U_TRACE_REINTERPRET_(uintptr_t, chunk) + offset + 1024);
    u_trace_put_word_(chunk, offset, stamp);
    u_trace_put_word_(chunk, offset + 8, distance << 32 | site);
    u_trace_put_word_(chunk, offset + 16, stack_pointer);
    return stamp + ((distance + stack_pointer) << 40);
}

U_TRACE_INLINE_ uint64_t u_trace_scope_open_(uintptr_t variable, struct u_trace_site *site,
                                             const char *group, const char *name)
{
    struct u_trace_thread *thread = u_trace_thread_();
    /* Acquire: whoever reads this record must find the name that another thread registered. */
    const uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    const uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    if (U_TRACE_LIKELY_(id && state == u_trace_cpu_state_())) {
        const uintptr_t stack_pointer = u_trace_stack_pointer_(variable);
        u_trace_begin_write_(thread, stack_pointer);
        struct u_trace_chunk *chunk = thread->chunk;
        const uint32_t used = chunk->used, depth = thread->depth + U_TRACE_CLOSE_WORDS_;
        if (U_TRACE_LIKELY_(used + 8 * depth <= U_TRACE_CHUNK_SIZE_ - U_TRACE_OPEN_SIZE_)) {
            thread->depth = depth;
            const uint64_t token =
                u_trace_put_open_(chunk, used, u_trace_read_counter_() << 8 | U_TRACE_RECORD_OPEN_,
                                  id, variable, stack_pointer);
            __atomic_store_n(&chunk->used, used + U_TRACE_OPEN_SIZE_, __ATOMIC_RELEASE);
            u_trace_end_write_(thread, state);
            return token;
        }
        u_trace_end_write_(thread, state);
    }
    return u_trace_scope_open_slow(variable, site, group, name);
}

U_TRACE_INLINE_ void u_trace_scope_close_(const uint64_t *variable)
{
    const uint64_t token = *variable;
    if (__builtin_expect(!token, 1))
        return;
    struct u_trace_thread *thread = u_trace_thread_();
    const uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    if (U_TRACE_LIKELY_((token & 0xff) == U_TRACE_RECORD_OPEN_ && state == u_trace_cpu_state_())) {
        u_trace_begin_write_(thread,
                             u_trace_stack_pointer_(U_TRACE_REINTERPRET_(uintptr_t, thread)));
        /* The depth is too small where the scope was opened on another thread. */
        if (U_TRACE_LIKELY_(thread->depth >= U_TRACE_CLOSE_WORDS_)) {
            struct u_trace_chunk *chunk = thread->chunk;
            const uint32_t used = chunk->used;
            thread->depth -= U_TRACE_CLOSE_WORDS_;
            u_trace_put_word_(chunk, used + 8, token);
            u_trace_put_word_(chunk, used, u_trace_read_counter_() << 8 | U_TRACE_RECORD_CLOSE_);
            __atomic_store_n(&chunk->used, used + 8 * U_TRACE_CLOSE_WORDS_, __ATOMIC_RELEASE);
            u_trace_end_write_(thread, state);
            return;
        }
        u_trace_end_write_(thread, state);
    }
    u_trace_scope_close_slow(token);
}

/* Where a scope's variable ends. Two small numbers say that its place tells nothing: 0 where
 * AddressSanitizer may have moved it off the stack, and 1 in utrace's own code, whose scopes are
 * never suspended and so belong on the thread's track even inside a fiber. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define U_TRACE_MOVES_VARIABLES_
#endif
#endif
#ifdef U_TRACE_NEVER_SUSPENDS_
#define U_TRACE_NO_VARIABLE_ 1u
#else
#define U_TRACE_NO_VARIABLE_ 0u
#endif
#if defined(U_TRACE_NEVER_SUSPENDS_) || defined(__SANITIZE_ADDRESS__) || \
    defined(U_TRACE_MOVES_VARIABLES_)
#define U_TRACE_ADDRESS_(variable) U_TRACE_NO_VARIABLE_
#else
#define U_TRACE_ADDRESS_(variable) U_TRACE_REINTERPRET_(uintptr_t, &(variable) + 1)
#endif

#define U_TRACE_BEGIN_FIXED_(name, is_constant)                                           \
    U_TRACE_WITH_SITE_(                                                                   \
        is_constant,                                                                      \
        u_trace_constant_ != 0                                                            \
            ? u_trace_scope_open_(U_TRACE_VARIABLE_, &u_trace_site_, U_TRACE_GROUP, name) \
            : u_trace_scope_open_slow(U_TRACE_VARIABLE_, U_TRACE_NULL_, U_TRACE_GROUP, name))
#define U_TRACE_BEGIN_PLAIN_(name) U_TRACE_BEGIN_FIXED_(name, __builtin_constant_p(name))
#define U_TRACE_BEGIN_FORMAT_(format, ...)                                                 \
    U_TRACE_WITH_SITE_(                                                                    \
        __builtin_constant_p(format),                                                      \
        u_trace_scope_open_format(U_TRACE_VARIABLE_,                                       \
                                  u_trace_constant_ != 0 ? &u_trace_site_ : U_TRACE_NULL_, \
                                  U_TRACE_GROUP, format, __VA_ARGS__))

#define U_TRACE_BEGIN_ANY_(...) \
    U_TRACE_CHOOSE_(U_TRACE_BEGIN_PLAIN_, U_TRACE_BEGIN_FORMAT_, __VA_ARGS__)(__VA_ARGS__)

#define U_TRACE_BEGIN_WITH_(list, ...)                                                             \
    U_TRACE_WITH_ARGS_(                                                                            \
        list,                                                                                      \
        U_TRACE_WITH_SITE_(                                                                        \
            __builtin_constant_p(U_TRACE_FIRST_(__VA_ARGS__, )),                                   \
            U_TRACE_CHOOSE_(u_trace_scope_open_args, u_trace_scope_open_args_format, __VA_ARGS__)( \
                U_TRACE_VARIABLE_, u_trace_constant_ != 0 ? &u_trace_site_ : U_TRACE_NULL_,        \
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
#define U_TRACE_DECLARE_(condition, begin) \
    U_TRACE_DECLARE_AS_(U_TRACE_JOIN_(u_trace_scope_, __COUNTER__), condition, begin)
#define U_TRACE_DECLARE_AS_(variable, condition, begin)                              \
    const uint64_t variable __attribute__((cleanup(u_trace_scope_close_), unused)) = \
        (condition) && U_TRACE_IS_ON_()                                              \
            ? U_TRACE_WITH_VARIABLE_(U_TRACE_ADDRESS_(variable), begin)              \
            : 0u

/* Evaluates `call`, which finds `address` as U_TRACE_VARIABLE_. */
#define U_TRACE_WITH_VARIABLE_(address, call)          \
    __extension__({                                    \
        const uintptr_t u_trace_variable_ = (address); \
        call;                                          \
    })
#define U_TRACE_VARIABLE_ u_trace_variable_
#define U_TRACE_CPU_FUNCTION_(type, name, parameters, when_disabled) \
    U_TRACE_API type name parameters;

#else

/* Dead code still has its arguments checked, and its variables count as used. */
#define U_TRACE_IS_ON_() false
#define U_TRACE_DECLARE_(condition, begin)                                              \
    const uint64_t U_TRACE_JOIN_(u_trace_scope_, __COUNTER__) __attribute__((unused)) = \
        U_TRACE_IS_ON_() && (condition) ? (begin) : 0u
#define U_TRACE_WITH_VARIABLE_(address, call) (call)
#define U_TRACE_VARIABLE_ 0u
#undef U_TRACE_BEGIN_FIXED_
#undef U_TRACE_BEGIN_FORMAT_
#undef U_TRACE_BEGIN_WITH_
#define U_TRACE_BEGIN_WITH_(list, ...) \
    U_TRACE_WITH_ARGS_(list, ((void)u_trace_args_, U_TRACE_BEGIN_ANY_(__VA_ARGS__)))
#define U_TRACE_BEGIN_FIXED_(name, is_constant) \
    u_trace_scope_open_slow(U_TRACE_VARIABLE_, U_TRACE_NULL_, "", name)
#define U_TRACE_BEGIN_FORMAT_(...) \
    u_trace_scope_open_format(U_TRACE_VARIABLE_, U_TRACE_NULL_, "", __VA_ARGS__)
#define U_TRACE_CPU_FUNCTION_(type, name, parameters, when_disabled)                        \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") \
        U_TRACE_INLINE_ type name parameters                                                \
    {                                                                                       \
        when_disabled;                                                                      \
    }                                                                                       \
    _Pragma("GCC diagnostic pop")

#endif

#define U_TRACE_WHEN_ON_(call) (U_TRACE_IS_ON_() ? (call) : (void)0)

/* C compilers warn of a static variable in an inline function, since each definition of the
 * function gets its own. For a site that is harmless. GCC has no option for the warning, but omits
 * it for the macros of a system header. */
#pragma GCC system_header
#ifdef __clang__
#define U_TRACE_STATIC_(declaration)                                                        \
    _Pragma("clang diagnostic push")                                                        \
        _Pragma("clang diagnostic ignored \"-Wstatic-local-in-inline\"") static declaration \
            _Pragma("clang diagnostic pop")
#else
#define U_TRACE_STATIC_(declaration) static declaration
#endif

/* `is_constant` is evaluated here, before inlining, after which one site could see several names.
 */
#define U_TRACE_WITH_SITE_OF_(type, is_constant, call) \
    __extension__({                                    \
        U_TRACE_CONSTANT_(is_constant);                \
        U_TRACE_STATIC_(type u_trace_site_;)           \
        call;                                          \
    })
#define U_TRACE_WITH_SITE_(is_constant, call) \
    U_TRACE_WITH_SITE_OF_(struct u_trace_site, is_constant, call)

#endif
