#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "model/pairing.h"

static struct ut_bytes written;
static uint64_t counts[UT_EVENT_TRACK_END];
static struct ut_pairing *pairing;

static void write_event(struct ut_sink *sink, const struct ut_event *event)
{
    (void)sink;
    if (event->type == UT_EVENT_UNMATCHED || event->type == UT_EVENT_LOSS) {
        counts[event->type] += event->count;
        ut_bytes_printf(&written, "%s:%d ", event->type == UT_EVENT_LOSS ? "lost" : "unmatched",
                        (int)event->count);
        return;
    }
    counts[event->type]++;
    ut_bytes_printf(&written, "%.*s%.*s@%d", (int)UT_MIN(event->depth, 8), "........",
                    (int)event->name.text.size, event->name.text.data, (int)event->time_ns);
    if (event->type == UT_EVENT_RANGE)
        ut_bytes_printf(&written, "+%d", (int)event->duration_ns);
    for (const struct ut_arg *arg = event->args; arg != event->args + event->arg_count; arg++)
        ut_bytes_printf(&written, ",%.*s=%.*s", (int)arg->name.size, arg->name.data,
                        (int)arg->value.size, arg->value.data);
    ut_bytes_printf(&written, " ");
}

static void start(size_t memory_limit)
{
    static struct ut_sink sink = {.write = write_event};
    static const struct ut_track track = {.kind = UT_TRACK_QUEUE};
    ut_pairing_destroy(pairing);
    pairing = ut_pairing_create(&sink, &track, memory_limit);
    ut_bytes_fini(&written);
    ut_bytes_printf(&written, "%s", "");
    memset(counts, 0, sizeof(counts));
}

/* "+a1" starts a at time 1, "-a2" ends it, "!a3" is an instant, "?a4" may be either, and "-*5" ends
 * anything. "=x" after one is an argument; "|" ends a batch. Q is a queue label. */
static void feed(const char *script)
{
    static const char kinds[] = "!+-?";
    for (const char *at = script; *(at += strspn(at, " "));) {
        if (*at == '|') {
            ut_pairing_end_batch(pairing);
            ut_bytes_printf(&written, "%c ", *at++);
            continue;
        }
        char *end;
        struct ut_point point = {
            .kind = (enum ut_point_kind)(strchr(kinds, *at) - kinds),
            .key = at[1] == '*' ? UT_PAIRING_ANY_KEY : (uint64_t)at[1],
            .name.text = {at + 1, *at != '-'},
            .role = at[1] == 'Q' ? U_TRACE_ROLE_INTERVAL : U_TRACE_ROLE_NONE,
            .time_ns = strtoul(at + 2, &end, 10),
        };
        struct ut_arg arg = {.name = {at, 1}, .value = {end + 1, 1}};
        point.args = &arg;
        point.arg_count = *end == '=';
        ut_pairing_add(pairing, &point);
        at = end + strcspn(end, " ");
    }
}

static const char *paired(const char *script)
{
    start(1 << 20);
    feed(script);
    ut_pairing_finish(pairing, UT_EVENT_UNMATCHED);
    return written.data;
}

#define CASE(name) static void name(__attribute__((unused)) void **state)

CASE(parents_come_first_with_both_arguments)
{
    assert_string_equal(paired("+a1=x +b1 !i2 -b3=y +b4 -b5 -a9=z"),
                        "a@1+8,+=x,-=z .b@1+2,-=y ..i@2 .b@4+1 ");
    assert_string_equal(paired("+a1 +a2 -a3 -a4"), "a@1+3 .a@2+1 ");
    assert_string_equal(paired("+a1 +b2 -*3 -*4 -*5"), "a@1+3 .b@2+1 unmatched:1 ");
}

CASE(ranges_end_out_of_order)
{
    assert_string_equal(paired("+c1 +l2=x -c3 | +c4 -l5=y -c6 |"),
                        "c@1+2 | .l@2+3,+=x,-=y .c@4+2 | ");
}

CASE(only_a_child_with_the_same_start_waits_for_its_parent)
{
    assert_string_equal(paired("+l1=p +a1=q -a2=r +b3=s -b4=t | +c5=u -c6=v | -l7=w |"),
                        ".b@3+1,+=s,-=t | .c@5+1,+=u,-=v | l@1+6,+=p,-=w .a@1+1,+=q,-=r | ");
}

CASE(strays_are_counted)
{
    assert_string_equal(paired("-a1 +b2 +c3 -c4 |"), ".c@3+1 unmatched:1 | unmatched:1 ");
    assert_string_equal(paired("+a5 -a3"), "a@5+0 ");
    start(1 << 20);
    feed("+a1 +b1 -b2 +c3");
    ut_pairing_finish(pairing, UT_EVENT_LOSS);
    assert_string_equal(written.data, ".b@1+1 lost:2 ");
}

CASE(an_end_renames_a_range_that_lets_it)
{
    start(1 << 20);
    for (int keeps = 0; keeps < 2; keeps++) {
        ut_pairing_add(pairing, &(struct ut_point){.kind = UT_POINT_START,
                                                   .name.text = UT_TEXT("old"),
                                                   .keeps_name = keeps});
        ut_pairing_add(pairing,
                       &(struct ut_point){.kind = UT_POINT_END, .name.text = UT_TEXT("new")});
    }
    ut_pairing_end_batch(pairing);
    assert_string_equal(written.data, "new@0+0 old@0+0 ");
}

CASE(a_start_that_never_has_an_end_is_an_instant)
{
    assert_string_equal(paired("?p1 ?t2 ?d3 -d4 -p5 |"), "p@1+4 .d@3+1 | .t@2 ");
    assert_string_equal(paired("?a1 ?a2 -a3"), "unmatched:1 .a@2+1 ");

    start(1 << 24);
    feed("?p1");
    for (int i = 0; i < 10000; i++)
        feed("?t2");
    feed("-p3 |");
    assert_int_equal(counts[UT_EVENT_INSTANT], 10000);
    assert_memory_equal(written.data, "p@1+2 .t@2 ", 11);
}

CASE(a_queue_label_that_never_ends_does_not_nest_later_work)
{
    assert_string_equal(paired("+Q1 +Q2 +Q3 -Q4 -Q5 -Q6"), "Q@1+5 .Q@2+3 ..Q@3+1 ");
    assert_string_equal(paired("+Q1 +Q2 +Q3 +Q4 | +Q5 +a6 -a7 |"),
                        "........Q@1 unmatched:1 ........Q@2 unmatched:1 ........Q@3 unmatched:1 "
                        "Q@4 unmatched:1 | Q@5 unmatched:1 a@6+1 | ");
}

CASE(a_batch_past_the_limit_leaves_in_parts)
{
    start(1 << 16);
    feed("+a1");
    for (int i = 0; i < 10000; i++)
        feed("+b1=x -b2=y");
    assert_in_range(counts[UT_EVENT_RANGE], 9000, 10000);
    feed("-a3 |");
    assert_int_equal(counts[UT_EVENT_RANGE], 10001);
    assert_int_equal(counts[UT_EVENT_UNMATCHED], 0);
}

CASE(open_starts_are_bounded_and_all_accounted_for)
{
    const size_t limits[] = {1 << 14, 1 << 24};
    for (size_t i = 0; i < UT_COUNT(limits); i++) {
        start(limits[i]);
        for (int batch = 0; batch < 20000; batch++)
            feed("+a1=x +b2 -b3 |");
        assert_in_range(counts[UT_EVENT_UNMATCHED], 20000 - UT_PAIRING_MAX_OPEN, 20000);
        ut_pairing_finish(pairing, UT_EVENT_UNMATCHED);
        assert_int_equal(counts[UT_EVENT_UNMATCHED], 20000);
        assert_int_equal(counts[UT_EVENT_RANGE], 20000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parents_come_first_with_both_arguments),
        cmocka_unit_test(ranges_end_out_of_order),
        cmocka_unit_test(only_a_child_with_the_same_start_waits_for_its_parent),
        cmocka_unit_test(strays_are_counted),
        cmocka_unit_test(an_end_renames_a_range_that_lets_it),
        cmocka_unit_test(a_start_that_never_has_an_end_is_an_instant),
        cmocka_unit_test(a_queue_label_that_never_ends_does_not_nest_later_work),
        cmocka_unit_test(a_batch_past_the_limit_leaves_in_parts),
        cmocka_unit_test(open_starts_are_bounded_and_all_accounted_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
