/* Scopes with a printf format. The thread copies the arguments, and the drain formats them. */
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/format_copy.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/writer.h"
#include "cpu/scope.h"

/* A site holds this instead of a parsed format if its name has to be formatted at once. */
static const struct ut_format format_at_once = {.unusual = true};

static uint64_t format_now(struct ut_scope *scope, const char *group, const char *format,
                           va_list *args)
{
    char name[U_TRACE_MAX_NAME + 1];
    return ut_scope_open(scope,
                         &(struct ut_event){.name.text = ut_formatted_name(format, args, name),
                                            .format.text = ut_name_text(format),
                                            .group = group});
}

/* A scope's first run may be in a signal handler that has interrupted malloc(), so parsed formats
 * come from static memory. Only past a few thousand of them does it allocate. */
static void *allocate_for_ever(size_t count, size_t size)
{
    static alignas(max_align_t) char arena[1 << 20];
    static atomic_size_t used;
    size = UT_ALIGN(count * size, alignof(max_align_t));
    const size_t start = atomic_fetch_add(&used, size);
    return start + size <= sizeof(arena) ? arena + start : calloc(1, size);
}

static const struct ut_format *register_format(struct u_trace_site *site, const char *group,
                                               const char *text)
{
    UT_KEEP_ERRNO;
    /* The site is claimed first. Until the parsed format is stored, its other uses format at
     * once. */
    void *earlier = NULL;
    if (!__atomic_compare_exchange_n(&site->format, &earlier, (void *)&format_at_once, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        return earlier;

    bool fits = text && strlen(text) <= U_TRACE_MAX_NAME;
    struct ut_format *format =
        fits ? ut_format_parse_with(ut_text_of(text), allocate_for_ever) : NULL;
    uint32_t id = format && !format->unusual ? ut_buffer_add_site(group, ut_text_of(text)) : 0;
    if (!id)
        return &format_at_once;
    __atomic_store_n(&site->id, id, __ATOMIC_RELAXED);
    /* Release: a thread that finds the format finds the id too. */
    __atomic_store_n(&site->format, format, __ATOMIC_RELEASE);
    return format;
}

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void fill(struct ut_record *record, const struct u_trace_site *site,
                        const struct ut_format *format, va_list *args)
{
    record->subject = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    record->size = ut_format_copy_args((uint64_t *)(record + 1), format, args);
}

static __attribute__((noinline)) uint64_t open_slowly(struct ut_scope *scope,
                                                      struct u_trace_site *site, const char *group,
                                                      const char *text, va_list *args)
{
    if (!site || !ut_scope_can_use_site())
        return format_now(scope, group, text, args);
    const struct ut_format *format = __atomic_load_n(&site->format, __ATOMIC_ACQUIRE);
    if (!format)
        format = register_format(site, group, text);
    if (format->unusual)
        return format_now(scope, group, text, args);

    struct ut_record *record = ut_writer_open_scope(scope, UT_FORMAT_MAX_COPY);
    if (record) {
        fill(record, site, format, args);
        ut_writer_commit_scope(scope, record, UT_RECORD_FORMATTED);
    }
    return scope->token;
}

/* What u_trace_scope_open_() does for a plain scope. Returns the token, or 0 where the scope has to
 * be opened slowly. */
ALWAYS_INLINE uint64_t open_quickly(struct ut_scope scope, const struct u_trace_site *site,
                                    va_list *args)
{
    const struct ut_format *format = site ? __atomic_load_n(&site->format, __ATOMIC_ACQUIRE) : NULL;
    struct u_trace_thread *thread = &u_trace_scope_thread;
    const uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_RELAXED);
    if (UT_UNLIKELY(!format || format->unusual || state != u_trace_cpu_state_()))
        return 0;

    u_trace_begin_write_(thread, scope.stack_pointer);
    const bool is_block = scope.kind == UT_SCOPE_BLOCK;
    struct u_trace_chunk *chunk = thread->chunk;
    const uint32_t used = chunk->used, start = used + (is_block ? U_TRACE_OPEN_SIZE_ : 0);
    const uint32_t depth = thread->depth + (is_block ? U_TRACE_CLOSE_WORDS_ : 1);
    uint64_t token = 0;
    if (UT_LIKELY(start + 8 * depth <=
                  UT_CHUNK_SIZE - sizeof(struct ut_record) - UT_FORMAT_MAX_COPY)) {
        struct ut_record *record = (struct ut_record *)(void *)((char *)chunk + start);
        fill(record, site, format, args);
        const uint32_t end = start + (uint32_t)sizeof(*record) + record->size;
        thread->depth = depth;
        const uint64_t ticks = u_trace_read_counter_() << 8;
        record->stamp = ticks | UT_RECORD_FORMATTED;
        token = is_block ? u_trace_put_open_(chunk, used, ticks | UT_RECORD_OPEN, 0, scope.variable,
                                             scope.stack_pointer)
                         : state;
        __atomic_store_n(&chunk->used, end, __ATOMIC_RELEASE);
    }
    u_trace_end_write_(thread, state);
    return token;
}

uint64_t u_trace_scope_open_format(uintptr_t variable, struct u_trace_site *site, const char *group,
                                   const char *format, ...)
{
    va_list args;
    va_start(args, format);
    uint64_t token = open_quickly(UT_BLOCK_SCOPE(variable), site, &args);
    if (UT_UNLIKELY(!token))
        token = open_slowly(&UT_BLOCK_SCOPE(variable), site, group, format, &args);
    va_end(args);
    return token;
}

uint32_t u_trace_scope_begin_format(struct u_trace_site *site, const char *group,
                                    const char *format, ...)
{
    va_list args;
    va_start(args, format);
    uint64_t token = open_quickly(UT_V0_1_SCOPE(), site, &args);
    if (UT_UNLIKELY(!token))
        token = open_slowly(&UT_V0_1_SCOPE(), site, group, format, &args);
    va_end(args);
    return (uint32_t)token;
}
