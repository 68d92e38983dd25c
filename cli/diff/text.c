#include "diff/text.h"

#include "diff/table.h"

#define MAX_NAME_SIZE 160
#define MAX_SENTENCE_SIZE 600
#define FAILURES_SHOWN 12
#define NAME_COLUMN 64

struct printer {
    struct ut_terminal terminal;
    const struct ut_comparison *comparison;
    struct ut_bytes text; /* gathers what is printed next */
};

/* Prints the gathered text, escaped and in a style, and ends the line. */
static void print_line(struct printer *printer, const char *style, size_t limit)
{
    fputs(style, printer->terminal.out);
    ut_print_text(&printer->terminal, ut_bytes_text(&printer->text), limit);
    fprintf(printer->terminal.out, "%s\n", *style ? printer->terminal.plain : "");
    ut_bytes_clear(&printer->text);
}

static void print_sentences(struct printer *printer, const ut_sentences *sentences,
                            const char *prefix, const char *style)
{
    for (size_t i = 0; i < sentences->count; i++) {
        ut_bytes_printf(&printer->text, "%s", prefix);
        ut_bytes_append(&printer->text, sentences->items[i].data, sentences->items[i].size);
        print_line(printer, style, MAX_SENTENCE_SIZE);
    }
}

static void print_row(struct printer *printer, const struct ut_change *change)
{
    const struct ut_terminal *terminal = &printer->terminal;
    struct ut_cells cells = ut_change_cells(change);
    const char *colour = change->outcome == UT_SLOWER   ? terminal->bad
                         : change->outcome == UT_FASTER ? terminal->good
                                                        : "";
    fprintf(terminal->out, "%9s %9s %s%8s%s %20s%1s %11s  ", cells.before.text, cells.after.text,
            colour, cells.change.text, terminal->plain, cells.interval.text,
            ut_basis_mark(change->estimate.basis), cells.calls.text);
    if (change->kind != UT_ROW_FIGURE)
        fprintf(terminal->out, "%s%s%s ", terminal->dim, change->gpu ? "GPU" : "CPU",
                terminal->plain);
    ut_append_change_name(change, &printer->text);
    if (change->kind == UT_ROW_FIGURE && change->outcome == UT_NOISE)
        ut_bytes_printf(&printer->text, " (within noise)");
    print_line(printer, "", MAX_NAME_SIZE);

    ut_append_remarks(printer->comparison, change, &printer->text);
    if (printer->text.size) {
        fprintf(terminal->out, "%*s", NAME_COLUMN + 2, "");
        print_line(printer, terminal->dim, MAX_SENTENCE_SIZE);
    }
}

static bool same_section(const struct ut_change *a, const struct ut_change *b)
{
    return a->kind == b->kind && (a->kind != UT_ROW_HOTSPOT || a->outcome == b->outcome);
}

static void print_table(struct printer *printer, const struct ut_table *table)
{
    const struct ut_terminal *terminal = &printer->terminal;
    bool per_frame = printer->comparison->per_frame;
    fprintf(terminal->out, "\n%s%9s %9s %8s %8d%% confidence %12s  in %s%s\n", terminal->dim,
            "before", "after", "change", UT_CONFIDENCE_PERCENT, "calls",
            per_frame ? "a frame" : "a run", terminal->plain);
    const struct ut_change *const *rows = table->rows.items;
    for (size_t i = 0; i < table->rows.count; i++) {
        bool hotspot = rows[i]->kind == UT_ROW_HOTSPOT;
        if (rows[i]->kind != UT_ROW_FIGURE && (!i || !same_section(rows[i - 1], rows[i])))
            fprintf(terminal->out, "\n%s%s%s\n", terminal->bold,
                    hotspot     ? ut_outcome_title(rows[i])
                    : per_frame ? "Slower, with the ranges inside them"
                                : "Slower per call, with the ranges inside them",
                    terminal->plain);
        print_row(printer, rows[i]);
        bool is_last = i + 1 == table->rows.count || !same_section(rows[i], rows[i + 1]);
        if (hotspot && is_last && table->hidden[rows[i]->outcome])
            fprintf(terminal->out, "%*s%sand %zu more; see --top%s\n", NAME_COLUMN, "",
                    terminal->dim, table->hidden[rows[i]->outcome], terminal->plain);
    }
}

void ut_print_comparison(const struct ut_comparison *comparison, size_t top, FILE *out)
{
    struct printer printer = {.terminal = ut_terminal_of(out), .comparison = comparison};
    const struct ut_terminal *terminal = &printer.terminal;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        fprintf(out, "%-8s", side == UT_BEFORE ? "Before" : "After");
        ut_append_side(comparison, side, &printer.text);
        print_line(&printer, "", MAX_SENTENCE_SIZE);
    }
    ut_append_answer(comparison, &printer.text);
    print_line(&printer, terminal->bold, MAX_SENTENCE_SIZE);
    print_sentences(&printer, &comparison->problems, "", terminal->bad);

    struct ut_table table = ut_choose_rows(comparison, top);
    ut_sentences warnings = ut_find_warnings(comparison);
    if (table.rows.count)
        print_table(&printer, &table);
    if (table.bases || warnings.count)
        fputc('\n', out);
    for (enum ut_basis basis = 0; basis < UT_BASIS_COUNT; basis++) {
        if (table.bases & 1u << basis)
            fprintf(out, "%s%s %s%s\n", terminal->dim, ut_basis_mark(basis),
                    ut_basis_footnote(basis), terminal->plain);
    }
    print_sentences(&printer, &warnings, "", terminal->warning);
    ut_sentences_fini(&warnings);
    free(table.rows.items);
    ut_bytes_fini(&printer.text);
}

void ut_print_failures(const struct ut_comparison *comparison, FILE *out)
{
    struct printer printer = {.terminal = ut_terminal_of(out), .comparison = comparison};
    print_sentences(&printer, &comparison->problems, "utrace: the gate fails: ", "");
    size_t shown = 0;
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++) {
        for (size_t i = 0; i < comparison->changes[kind].count && shown < FAILURES_SHOWN; i++) {
            const struct ut_change *change = &comparison->changes[kind].items[i];
            if (!ut_failure_is_shown(comparison, change))
                continue;
            fputs("utrace: ", out);
            ut_append_failure(comparison, change, &printer.text);
            print_line(&printer, "", MAX_SENTENCE_SIZE);
            shown++;
        }
    }
    ut_bytes_fini(&printer.text);
}
