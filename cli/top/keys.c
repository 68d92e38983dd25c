#include "top/keys.h"

#include <curses.h>

#include "top/table.h"

#define ESCAPE 27
#define CONTROL_L 12

/* Further than any page is long. */
#define TO_THE_END 1000000

static void select_line(struct ut_view *view, const struct ut_table *table, long index)
{
    if (!table->lines.count)
        return;
    index = UT_MAX(0, UT_MIN(index, (long)table->lines.count - 1));
    view->selected_key = ut_row_of(&table->lines.items[index])->key;
    view->has_selection = true;
}

static void move_by(struct ut_view *view, int lines)
{
    if (view->page != UT_PAGE_OVERVIEW && view->page != UT_PAGE_ROW) {
        view->position = UT_MAX(-TO_THE_END, UT_MIN(view->position + lines, TO_THE_END));
        return;
    }
    struct ut_table table = ut_table_of(view);
    select_line(view, &table, (long)table.selected + lines);
    free(table.lines.items);
}

static void select_other_domain(struct ut_view *view)
{
    struct ut_table table = ut_table_of(view);
    const bool to_cpu = table.selected < table.gpu_count && table.gpu_count < table.lines.count;
    select_line(view, &table, to_cpu ? (long)table.gpu_count : 0);
    free(table.lines.items);
}

static void open_selection(struct ut_view *view)
{
    const int switch_count = (int)view->switches->list.count;
    if (view->page == UT_PAGE_TRACEPOINTS && switch_count) {
        ut_top_switch_flip(
            &view->switches->list.items[UT_MAX(0, UT_MIN(view->position, switch_count - 1))]);
        view->live->switched_ns = ut_boot_ns();
    } else if (view->page == UT_PAGE_OVERVIEW) {
        move_by(view, 0);
        if (view->has_selection)
            view->page = UT_PAGE_ROW;
    } else {
        view->page = UT_PAGE_OVERVIEW;
    }
}

/* A page's key also closes it. */
static void show_page(struct ut_view *view, enum ut_page page)
{
    view->page = view->page == page ? UT_PAGE_OVERVIEW : page;
    view->position = 0;
    /* Most people come here for `draw`, so the cursor starts on it. */
    for (size_t i = 0; page == UT_PAGE_TRACEPOINTS && i < view->switches->list.count; i++) {
        if (strcmp(view->switches->list.items[i].name, "draw") == 0)
            view->position = (int)i;
    }
}

static void next_order(struct ut_view *view)
{
    const enum ut_order last = view->live->baseline ? UT_BY_CHANGE : UT_BY_NAME;
    view->order = view->order >= last ? UT_BY_TIME : view->order + 1;
    view->has_selection &= view->page == UT_PAGE_ROW;
}

/* 0 for a key that does not move. */
static int lines_moved_by(int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -LINES / 2;
    case KEY_NPAGE:
        return LINES / 2;
    case KEY_HOME:
        return -TO_THE_END;
    case KEY_END:
        return TO_THE_END;
    default:
        return 0;
    }
}

/* The overview for a key that opens no page. */
static enum ut_page page_opened_by(int key)
{
    switch (key) {
    case 'h':
        return UT_PAGE_HITCHES;
    case 't':
        return UT_PAGE_TRACEPOINTS;
    case 'l':
        return UT_PAGE_OUTPUT;
    case 'n':
        return UT_PAGE_NOTES;
    case 'r':
        return UT_PAGE_REPORT;
    case '?':
        return UT_PAGE_KEYS;
    default:
        return UT_PAGE_OVERVIEW;
    }
}

bool ut_top_press(struct ut_view *view, int key)
{
    if (key == ' ')
        key = view->page == UT_PAGE_TRACEPOINTS ? KEY_ENTER : 'p';
    switch (key) {
    case 'q':
        if (view->page == UT_PAGE_OVERVIEW)
            return false;
        view->page = UT_PAGE_OVERVIEW;
        break;
    case ESCAPE:
        view->page = UT_PAGE_OVERVIEW;
        break;
    case 'p':
        ut_live_toggle_pause(view->live);
        break;
    case 's':
        ut_live_save(view->live);
        break;
    case 'b':
        ut_live_set_baseline(view->live);
        break;
    case 'B':
        ut_live_clear_baseline(view->live);
        view->order = view->order == UT_BY_CHANGE ? UT_BY_TIME : view->order;
        break;
    case 'o':
        next_order(view);
        break;
    case '\t':
        select_other_domain(view);
        break;
    case KEY_ENTER:
    case '\r':
    case '\n':
        open_selection(view);
        break;
    case CONTROL_L:
        clearok(curscr, TRUE);
        break;
    case KEY_RESIZE:
        ut_program_output_follow_size(view->output);
        break;
    default:
        if (lines_moved_by(key))
            move_by(view, lines_moved_by(key));
        else if (page_opened_by(key) != UT_PAGE_OVERVIEW)
            show_page(view, page_opened_by(key));
    }
    return true;
}
