/* Prints the marks and counters of the process argv[2] in the sysprof capture argv[1], one a line,
 * with tabs between the fields. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sysprof-capture.h>

static bool print_mark(const SysprofCaptureMark *mark)
{
    return mark && printf("mark\t%s\t%s\t%s\t%" PRId64 "\t%" PRId64 "\n", mark->name, mark->group,
                          mark->message, mark->frame.time, mark->duration) > 0;
}

static bool print_definitions(const SysprofCaptureCounterDefine *define)
{
    for (unsigned i = 0; define && i < define->n_counters; i++)
        printf("counter\t%s\t%u\n", define->counters[i].name, define->counters[i].id);
    return define;
}

static bool print_value(const SysprofCaptureCounterSet *set)
{
    return set &&
           printf("value\t%u\t%g\n", set->values[0].ids[0], set->values[0].values[0].vdbl) > 0;
}

int main(int argc, char **argv)
{
    SysprofCaptureReader *reader = argc > 2 ? sysprof_capture_reader_new(argv[1]) : NULL;
    if (!reader)
        return 1;
    bool ok = true;
    for (SysprofCaptureFrame frame; ok && sysprof_capture_reader_peek_frame(reader, &frame);) {
        unsigned type = frame.pid == strtol(argv[2], NULL, 10) ? frame.type : 0;
        if (type == SYSPROF_CAPTURE_FRAME_MARK)
            ok = print_mark(sysprof_capture_reader_read_mark(reader));
        else if (type == SYSPROF_CAPTURE_FRAME_CTRDEF)
            ok = print_definitions(sysprof_capture_reader_read_counter_define(reader));
        else if (type == SYSPROF_CAPTURE_FRAME_CTRSET)
            ok = print_value(sysprof_capture_reader_read_counter_set(reader));
        else
            ok = sysprof_capture_reader_skip(reader);
    }
    sysprof_capture_reader_unref(reader);
    return !ok;
}
