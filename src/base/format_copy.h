/* Copies of a format's arguments, so that another thread or process can apply the format later.
 * Each argument is a 64-bit word. A string's word is its size, and its padded bytes follow. */
#pragma once

#include "base/format.h"

#define UT_FORMAT_NULL_STRING UINT64_MAX

enum {
    /* The bytes that are kept of all the strings together. */
    UT_FORMAT_MAX_STRINGS = 4095,
    /* The most that a copy takes: a word for each argument, and the strings with their padding. */
    UT_FORMAT_MAX_COPY = 2 * 8 * UT_FORMAT_MAX_ARGS + UT_FORMAT_MAX_STRINGS + 1,
};

/* Marked cold so that the callers keep their variables in registers. */
static __attribute__((noinline, cold, unused)) size_t
ut_format_copy_long_string(char *to, const char *from, size_t limit)
{
    size_t size = strnlen(from, limit);
    memcpy(to, from, size);
    return size;
}

/* Most strings are short, and for them a loop beats two calls. */
static inline size_t ut_format_copy_string(char *to, const char *from, size_t limit)
{
    enum {
        SHORT_STRING = 16
    };
    size_t size = 0;
    if (limit >= SHORT_STRING) {
#pragma GCC unroll 16
        for (; size < SHORT_STRING; size++) {
            if (!(to[size] = from[size]))
                return size;
        }
    }
    return size + ut_format_copy_long_string(to + size, from + size, limit - size);
}

/* `copy` has room for UT_FORMAT_MAX_COPY bytes. Returns how many it used, a multiple of 8. */
__attribute__((always_inline)) static inline uint32_t
ut_format_copy_args(uint64_t *copy, const struct ut_format *format, va_list *args)
{
    uint64_t *at = copy;
    size_t room = UT_FORMAT_MAX_STRINGS;
    for (const struct ut_format_arg *arg = format->args, *end = arg + format->arg_count; arg < end;
         arg++) {
        /* The last branch could take an int too, but it compiles to a slower jump table. */
        if (arg->type == UT_FORMAT_INT) {
            *at++ = ut_format_fetch_integer(UT_FORMAT_INT, args);
        } else if (arg->type == UT_FORMAT_STRING) {
            const char *string = va_arg(*args, const char *);
            /* A negative precision means none, and becomes huge here. */
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a `*` was just copied */
            uint32_t precision = arg->precision == UT_FORMAT_STAR_PRECISION
                                     ? (uint32_t)at[-1]
                                     : (uint32_t)arg->precision;
            size_t size =
                string ? ut_format_copy_string((char *)(at + 1), string, UT_MIN(room, precision))
                       : 0;
            *at = string ? size : UT_FORMAT_NULL_STRING;
            at += 1 + (size + sizeof(*at) - 1) / sizeof(*at);
            room -= size;
        } else if (arg->type == UT_FORMAT_DOUBLE) {
            memcpy(at++, &(double){va_arg(*args, double)}, sizeof(*at));
        } else {
            *at++ = ut_format_fetch_integer(arg->type, args);
        }
    }
    return (uint32_t)((size_t)(at - copy) * sizeof(*at));
}

/* Reads a copy, whose size is a multiple of 8. Strings borrow from it. False where it is damaged.
 */
static inline bool ut_format_load_args(const struct ut_format *format, struct ut_text copy,
                                       union ut_format_value *values)
{
    for (uint32_t i = 0; i < format->arg_count; i++) {
        uint64_t word;
        if (copy.size < sizeof(word))
            return false;
        memcpy(&word, copy.data, sizeof(word));
        copy = (struct ut_text){copy.data + sizeof(word), copy.size - sizeof(word)};

        if (format->args[i].type != UT_FORMAT_STRING) {
            values[i].integer = word;
        } else if (word == UT_FORMAT_NULL_STRING) {
            values[i].string = (struct ut_text){0};
        } else if (word <= copy.size) {
            values[i].string = (struct ut_text){copy.data, (size_t)word};
            size_t padded = UT_ALIGN((size_t)word, 8);
            copy = (struct ut_text){copy.data + padded, copy.size - padded};
        } else {
            return false;
        }
    }
    return true;
}
