#include "base/escape.h"

#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define INVALID UINT32_MAX

/* The longest that one character gets: both bytes of a C1 control, in hexadecimal. */
#define ESCAPE_ROOM 8

struct character {
    uint32_t code; /* INVALID for a byte that starts no character */
    struct ut_text bytes;
};

/* Writes what stands for the character and returns the end, or NULL to keep the character. */
typedef char *(*replacer)(char *out, struct character character);

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != ',' && byte != '\\';
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

static struct character decode(const char *at, size_t left)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const struct character invalid = {INVALID, {at, 1}};
    const unsigned char first = (unsigned char)*at;
    if (first < 0x80)
        return (struct character){first, {at, 1}};

    const size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first >= 0xf8 || size > left)
        return invalid;
    uint32_t code = first & 0x7fu >> size;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (at[i] & 0x3f);
    }
    if (code < smallest[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return invalid;
    return (struct character){code, {at, size}};
}

static void escape(struct ut_bytes *out, struct ut_text text, replacer replace)
{
    size_t kept = 0;
    for (size_t at = 0; at < text.size;) {
        if (is_plain((unsigned char)text.data[at])) {
            at++;
            continue;
        }
        const struct character character = decode(text.data + at, text.size - at);
        char replacement[ESCAPE_ROOM + 1];
        const char *end = replace(replacement, character);
        if (end) {
            ut_bytes_append(out, text.data + kept, at - kept);
            ut_bytes_append(out, replacement, (size_t)(end - replacement));
            kept = at + character.bytes.size;
        }
        at += character.bytes.size;
    }
    if (kept < text.size)
        ut_bytes_append(out, text.data + kept, text.size - kept);
}

static char *put_byte(char *out, const char *prefix, uint32_t byte)
{
    out = stpcpy(out, prefix);
    *out++ = "0123456789abcdef"[byte >> 4];
    *out++ = "0123456789abcdef"[byte & 15];
    return out;
}

static char *replace_invalid(char *out, struct character character)
{
    return character.code == INVALID ? stpcpy(out, REPLACEMENT) : NULL;
}

static char *replace_white_space(char *out, uint32_t code)
{
    const char *name = code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : NULL;
    return name ? stpcpy(out, name) : NULL;
}

static char *replace_for_json(char *out, struct character character)
{
    if (character.code == '"' || character.code == '\\')
        return stpcpy(out, character.code == '"' ? "\\\"" : "\\\\");
    if (!is_control(character.code))
        return replace_invalid(out, character);
    char *end = replace_white_space(out, character.code);
    return end ? end : put_byte(out, "\\u00", character.code);
}

static char *replace_for_terminal(char *out, struct character character)
{
    if (character.code != INVALID && !is_control(character.code))
        return NULL;
    char *end = replace_white_space(out, character.code);
    if (end)
        return end;
    for (size_t i = 0; i < character.bytes.size; i++)
        out = put_byte(out, "\\x", (unsigned char)character.bytes.data[i]);
    return out;
}

static char *replace_for_csv(char *out, struct character character)
{
    if (character.code == '\n' || character.code == '\r')
        return NULL;
    return character.code == '"' ? stpcpy(out, "\"\"") : replace_for_terminal(out, character);
}

bool ut_text_is_plain(struct ut_text text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!is_plain((unsigned char)text.data[i]))
            return false;
    }
    return true;
}

bool ut_utf8_is_valid(struct ut_text text)
{
    /* Nearly all texts are ASCII, which is quicker to check a word at a time. */
    size_t at = 0;
    for (uint64_t word; text.size - at >= sizeof(word); at += sizeof(word)) {
        memcpy(&word, text.data + at, sizeof(word));
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < text.size) {
        if ((unsigned char)text.data[at] < 0x80) {
            at++;
            continue;
        }
        const struct character character = decode(text.data + at, text.size - at);
        if (character.code == INVALID)
            return false;
        at += character.bytes.size;
    }
    return true;
}

bool ut_csv_needs_quotes(struct ut_text text)
{
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.data[i];
        if (byte == ',' || byte == '"' || byte == '\n' || byte == '\r')
            return true;
    }
    return false;
}

void ut_utf8_repair(struct ut_bytes *out, struct ut_text text)
{
    escape(out, text, replace_invalid);
}

void ut_escape_json(struct ut_bytes *out, struct ut_text text)
{
    escape(out, text, replace_for_json);
}

void ut_escape_terminal(struct ut_bytes *out, struct ut_text text)
{
    escape(out, text, replace_for_terminal);
}

void ut_escape_csv(struct ut_bytes *out, struct ut_text text)
{
    escape(out, text, replace_for_csv);
}
