/* Splits lists such as "print, markers" into their words. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

/* What may stand between the words of a variable or an option. */
#define UT_WORD_SEPARATORS ", \t\r\n"

/* Points `word` at the next word of the string `*rest`, and moves `*rest` past it. False at the end
 * of the string, or where it is NULL. A word is never empty. */
static inline bool ut_next_word(const char **rest, const char *separators, struct ut_text *word)
{
    if (!*rest)
        return false;
    const char *start = *rest + strspn(*rest, separators);
    *word = (struct ut_text){start, strcspn(start, separators)};
    *rest = start + word->size;
    return word->size > 0;
}

/* Removes a leading + or - from the word of a toggle list. Returns false for a -. */
static inline bool ut_take_toggle_sign(struct ut_text *word)
{
    const bool off = word->data[0] == '-';
    if (off || word->data[0] == '+')
        *word = (struct ut_text){word->data + 1, word->size - 1};
    return !off;
}
