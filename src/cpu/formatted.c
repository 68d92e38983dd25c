/* Scopes with a printf format. The thread copies the arguments, and the drain formats them. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/format.h"
#include "base/keep_errno.h"
#include "capture/buffer.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/scope.h"
#include "sinks/gpuvis.h"

enum {
    WORD = sizeof(uint64_t)
};

/* The most that the arguments take: a word each, and strings with their padding up to a whole name.
 */
enum {
    MAX_BODY = 2 * WORD * UT_FORMAT_MAX_ARGS + U_TRACE_MAX_NAME + 1
};

/* Stands in a site whose format has to be applied at once. */
static const struct ut_format not_deferred = {.unusual = true};

static __attribute__((noinline)) uint32_t format_now(const char *group, const char *format,
                                                     va_list *args)
{
    UT_KEEP_ERRNO;
    char name[U_TRACE_MAX_NAME + 1];
    int length = format ? vsnprintf(name, sizeof(name), format, *args) : -1;
    struct ut_text pattern = ut_name_text(format);
    struct ut_text text =
        length < 0 ? pattern : (struct ut_text){name, UT_MIN((size_t)length, U_TRACE_MAX_NAME)};
    return ut_scope_open(
        &(struct ut_event){.name.text = text, .format.text = pattern, .group = group});
}

/* The parsed format lives as long as the site's copy of its text: for good. */
static __attribute__((noinline)) const struct ut_format *
register_format(struct u_trace_site *site, const char *group, const char *text)
{
    UT_KEEP_ERRNO;
    struct ut_text whole = ut_text_of(text ? text : "%n");
    struct ut_format *format = whole.size <= U_TRACE_MAX_NAME ? ut_format_parse(whole) : NULL;
    uint32_t id = format && !format->unusual ? ut_buffer_add_site(group, whole) : 0;
    if (id)
        __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);

    void *chosen = id ? format : (void *)&not_deferred, *earlier = NULL;
    /* Release: a thread that finds the format finds an id too. */
    if (!__atomic_compare_exchange_n(&site->format, &earlier, chosen, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        chosen = earlier;
    if (chosen != format)
        free(format);
    return chosen;
}

static char *put_word(char *at, uint64_t word)
{
    memcpy(at, &word, WORD);
    return at + WORD;
}

static uint32_t copy_arguments(char *body, const struct ut_format *format, va_list *args)
{
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    ut_format_fetch(format, args, values);

    char *at = body;
    size_t string_room = U_TRACE_MAX_NAME;
    for (uint32_t i = 0; i < format->arg_count; i++) {
        if (format->args[i].type != UT_FORMAT_STRING) {
            at = put_word(at, values[i].integer);
        } else if (!values[i].string.data) {
            at = put_word(at, UT_NULL_STRING);
        } else {
            size_t size = UT_MIN(values[i].string.size, string_room);
            at = (char *)memcpy(put_word(at, size), values[i].string.data, size) +
                 UT_ALIGN(size, WORD);
            string_room -= size;
        }
    }
    return (uint32_t)(at - body);
}

static uint32_t format_later(const struct u_trace_site *site, const struct ut_format *format,
                             va_list *args)
{
    struct ut_record *record = ut_writer_open_scope(MAX_BODY);
    if (record) {
        record->subject = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
        record->size = copy_arguments((char *)(record + 1), format, args);
        ut_writer_commit_scope(record, UT_RECORD_FORMATTED);
    }
    return ut_scope_token(record != NULL);
}

uint32_t u_trace_scope_begin_format(struct u_trace_site *site, const char *group,
                                    const char *format, ...)
{
    const struct ut_format *parsed = &not_deferred;
    if (site && ut_session_takes_cpu() && !ut_gpuvis_is_open()) {
        parsed = __atomic_load_n(&site->format, __ATOMIC_ACQUIRE);
        if (!parsed)
            parsed = register_format(site, group, format);
    }

    va_list args;
    va_start(args, format);
    uint32_t token =
        parsed->unusual ? format_now(group, format, &args) : format_later(site, parsed, &args);
    va_end(args);
    return token;
}
