/* Scopes with a printf format. The thread copies the arguments, and the drain formats them. */
#include <stdarg.h>
#include <stdlib.h>

#include "base/format_copy.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/scope.h"
#include "sinks/gpuvis.h"

/* Stands in a site whose format has to be applied at once. */
static const struct ut_format not_deferred = {.unusual = true};

static uint32_t format_now(const char *group, const char *format, va_list *args)
{
    char name[U_TRACE_MAX_NAME + 1];
    return ut_scope_open(&(struct ut_event){.name.text = ut_formatted_name(format, args, name),
                                            .format.text = ut_name_text(format),
                                            .group = group});
}

/* The parsed format lives as long as the site's copy of its text: for good. */
static const struct ut_format *register_format(struct u_trace_site *site, const char *group,
                                               const char *text)
{
    UT_KEEP_ERRNO;
    /* Until the format is there, the site formats at once: on other threads, and on this one where
     * the site is in the allocator that parsing calls. */
    void *earlier = NULL;
    if (!__atomic_compare_exchange_n(&site->format, &earlier, (void *)&not_deferred, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        return earlier;

    bool fits = text && strlen(text) <= U_TRACE_MAX_NAME;
    struct ut_format *format = fits ? ut_format_parse(ut_text_of(text)) : NULL;
    uint32_t id = format && !format->unusual ? ut_buffer_add_site(group, ut_text_of(text)) : 0;
    if (!id) {
        free(format);
        return &not_deferred;
    }
    __atomic_store_n(&site->id, id, __ATOMIC_RELAXED);
    /* Release: a thread that finds the format finds the id too. */
    __atomic_store_n(&site->format, format, __ATOMIC_RELEASE);
    return format;
}

U_TRACE_INLINE_ void fill(struct ut_record *record, const struct u_trace_site *site,
                          const struct ut_format *format, va_list *args)
{
    record->subject = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    record->size = ut_format_copy_args((uint64_t *)(record + 1), format, args);
}

static __attribute__((noinline)) uint32_t begin_slowly(struct u_trace_site *site, const char *group,
                                                       const char *text, va_list *args)
{
    if (!site || !ut_session_takes_cpu() || ut_gpuvis_takes_scopes())
        return format_now(group, text, args);
    const struct ut_format *format = __atomic_load_n(&site->format, __ATOMIC_ACQUIRE);
    if (!format)
        format = register_format(site, group, text);
    if (format->unusual)
        return format_now(group, text, args);

    struct ut_record *record = ut_writer_open_scope(UT_FORMAT_MAX_COPY);
    if (record) {
        fill(record, site, format, args);
        ut_writer_commit_scope(record, UT_RECORD_FORMATTED);
    }
    return ut_scope_token(record != NULL);
}

/* What u_trace_scope_begin_() does for a plain scope. */
U_TRACE_INLINE_ uint32_t begin_quickly(const struct u_trace_site *site,
                                       const struct ut_format *format, va_list *args)
{
    struct u_trace_thread *thread = &u_trace_this_thread;
    struct u_trace_chunk *chunk = thread->chunk;
    uint32_t used = chunk->used;
    struct ut_record *record = (struct ut_record *)(void *)((char *)chunk + used);
    fill(record, site, format, args);
    used += (uint32_t)sizeof(*record) + record->size;
    thread->depth++;
    record->stamp = u_trace_read_counter_() << 8 | UT_RECORD_FORMATTED;
    __atomic_store_n(&chunk->used, used, __ATOMIC_RELEASE);
    return thread->state;
}

uint32_t u_trace_scope_begin_format(struct u_trace_site *site, const char *group,
                                    const char *format, ...)
{
    const struct ut_format *parsed = site ? __atomic_load_n(&site->format, __ATOMIC_ACQUIRE) : NULL;
    va_list args;
    va_start(args, format);
    uint32_t token = UT_LIKELY(parsed && !parsed->unusual &&
                               u_trace_can_open_(&u_trace_this_thread,
                                                 sizeof(struct ut_record) + UT_FORMAT_MAX_COPY))
                         ? begin_quickly(site, parsed, &args)
                         : begin_slowly(site, group, format, &args);
    va_end(args);
    return token;
}
