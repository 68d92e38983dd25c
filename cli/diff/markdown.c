#include "diff/markdown.h"

#include "base/escape.h"
#include "diff/table.h"
#include "report/shorten.h"

#define MAX_TEXT_SIZE 600

/* What Markdown, HTML or a forge would act on wherever it stands. */
#define MARKUP "\\`*_[]<>|~&$!"

/* These begin a mention, a reference to an issue, a link or an emoji when a word follows. */
#define WORD_MARKUP "@#:"

/* Forges look for mentions and links after Markdown is parsed, so an escape does not stop them. A
 * word joiner does, and cannot be seen. */
#define WORD_JOINER "&#8288;"

static bool starts_word_markup(const struct ut_bytes *line, size_t at)
{
    const char *text = line->data + at;
    size_t left = line->size - at;
    return (strchr(WORD_MARKUP, text[0]) && left > 1 && text[1] != ' ') ||
           (left >= 4 && strncasecmp(text, "www.", 4) == 0);
}

/* Prints the text so that it stays text, and empties it. It never begins a line. */
static void print_text(struct ut_bytes *text, FILE *out)
{
    struct ut_bytes line = {0};
    ut_append_shortened(&line, ut_bytes_text(text), MAX_TEXT_SIZE, ut_escape_terminal);
    for (size_t i = 0; i < line.size; i++) {
        char character = line.data[i];
        if (character == '<' || character == '&')
            fputs(character == '<' ? "&lt;" : "&amp;", out);
        else if (strchr(MARKUP, character))
            fprintf(out, "\\%c", character);
        else
            fprintf(out, "%c%s", character, starts_word_markup(&line, i) ? WORD_JOINER : "");
    }
    ut_bytes_fini(&line);
    ut_bytes_clear(text);
}

static void print_sentences(const ut_sentences *sentences, const char *title, FILE *out)
{
    for (size_t i = 0; i < sentences->count; i++) {
        struct ut_bytes text = {0};
        ut_bytes_append(&text, sentences->items[i].data, sentences->items[i].size);
        fprintf(out, "\n> **%s:** ", title);
        print_text(&text, out);
        fputc('\n', out);
        ut_bytes_fini(&text);
    }
}

static void print_row(const struct ut_comparison *comparison, const struct ut_change *change,
                      struct ut_bytes *text, FILE *out)
{
    struct ut_cells cells = ut_change_cells(change);
    const char *bold = change->outcome <= UT_FASTER ? "**" : "";
    fputs(change->kind == UT_ROW_FIGURE ? "| " : change->gpu ? "| GPU " : "| CPU ", out);
    ut_append_change_name(change, text);
    if (change->kind == UT_ROW_RANGE)
        ut_bytes_printf(text, " (with the ranges inside it%s)",
                        comparison->per_frame ? "" : ", per call");
    print_text(text, out);
    fprintf(out, " | %s | %s | %s%s%s | ", cells.before.text, cells.after.text, bold,
            cells.change.text, bold);
    ut_bytes_printf(text, "%s%s", cells.interval.text, ut_basis_mark(change->estimate.basis));
    print_text(text, out);
    fprintf(out, " | %s | %s%s", cells.calls.text, ut_outcome_title(change),
            change->fails ? ", **over the limit**" : "");
    ut_append_remarks(comparison, change, text);
    fputs(text->size ? "; " : "", out);
    print_text(text, out);
    fputs(" |\n", out);
}

static void print_table(const struct ut_comparison *comparison, size_t top, struct ut_bytes *text,
                        FILE *out)
{
    struct ut_table table = ut_choose_rows(comparison, top);
    if (table.rows.count)
        fprintf(out,
                "\n| In a %s | Before | After | Change | %d%% confidence | Calls | Result |\n"
                "| :-- | --: | --: | --: | --: | --: | :-- |\n",
                comparison->per_frame ? "frame" : "run", UT_CONFIDENCE_PERCENT);
    for (size_t i = 0; i < table.rows.count; i++)
        print_row(comparison, table.rows.items[i], text, out);
    size_t hidden = 0;
    for (enum ut_outcome outcome = 0; outcome < UT_OUTCOME_COUNT; outcome++)
        hidden += table.hidden[outcome];
    if (hidden)
        fprintf(out, "\nThe table leaves out %s.\n", ut_counted(hidden, "smaller hotspot").text);
    for (enum ut_basis basis = 0; basis < UT_BASIS_COUNT; basis++) {
        if (table.bases & 1u << basis)
            fprintf(out, "\n\\%s %s\n", ut_basis_mark(basis), ut_basis_footnote(basis));
    }
    free(table.rows.items);
}

void ut_print_comparison_markdown(const struct ut_comparison *comparison, size_t top, FILE *out)
{
    struct ut_bytes text = {0};
    fputs("**", out);
    ut_append_answer(comparison, &text);
    print_text(&text, out);
    fputs("**", out);
    if (isfinite(comparison->threshold))
        fprintf(out, " The gate %s, with a limit of %g%%.",
                ut_comparison_fails(comparison) ? "fails" : "passes", comparison->threshold);
    fputs("\n\n", out);
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        fputs(side == UT_BEFORE ? "- Before: " : "- After: ", out);
        ut_append_side(comparison, side, &text);
        print_text(&text, out);
        fputc('\n', out);
    }
    print_sentences(&comparison->problems, "Problem", out);
    print_table(comparison, top, &text, out);
    ut_sentences warnings = ut_find_warnings(comparison);
    print_sentences(&warnings, "Note", out);
    ut_sentences_fini(&warnings);
    ut_bytes_fini(&text);
}
