#include "doctor/show.h"

#include <sys/utsname.h>

#include "base/words.h"
#include "report/terminal.h"

#define TEXT_LIMIT 1024

static void write_lines(struct ut_json *json, const char *key, const char *lines)
{
    ut_json_open(json, key, '[');
    for (struct ut_text line; ut_next_word(&lines, "\n", &line);)
        ut_json_text(json, NULL, line);
    ut_json_close(json, ']');
}

static void print_line(const char *colour, const char *label, struct ut_text text)
{
    struct ut_terminal terminal = ut_terminal_of(stdout);
    printf("  %s%-6s%s", colour, label, terminal.plain);
    ut_print_text(&terminal, text, TEXT_LIMIT);
    putchar('\n');
}

void ut_doctor_show_start(struct ut_doctor_output *output)
{
    if (!output->as_json)
        return;
    struct ut_json *json = &output->json;
    struct utsname system = {0};
    uname(&system);
    *json = (struct ut_json){.out = stdout, .text_limit = TEXT_LIMIT};
    ut_json_open(json, NULL, '{');
    ut_json_string(json, "version", UT_VERSION);
    ut_json_string(json, "kernel", system.release);
    ut_json_string(json, "machine", system.machine);
    ut_json_open(json, "devices", '[');
}

static void write_checks(struct ut_json *json, const struct ut_checks *checks)
{
    static const char *const statuses[] = {"pass", "note", "fail"};
    ut_json_open(json, "checks", '[');
    for (const struct ut_check *check = checks->items; check < checks->items + checks->count;
         check++) {
        ut_json_open(json, NULL, '{');
        ut_json_string(json, "name", check->name);
        ut_json_string(json, "status", statuses[check->status]);
        ut_json_real(json, "value", check->value);
        ut_json_string(json, "text", check->text);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_device(struct ut_json *json, const struct ut_doctor_evidence *evidence,
                         const struct ut_checks *checks)
{
    const struct ut_doctor_run *run = &evidence->untraced;
    ut_json_open(json, NULL, '{');
    ut_json_string(json, "api", evidence->api->name);
    ut_json_string(json, "name", run->device.name);
    ut_json_string(json, "driver", run->device.driver);
    ut_json_real(json, "timestamp_period_ns", run->device.tick_ns);
    ut_json_integer(json, "timestamp_bits", run->device.tick_bits);
    ut_json_bool(json, "clock_estimated", evidence->clock_estimated);
    ut_json_integer(json, "unit_workgroups", run->unit_size);
    ut_json_integer(json, "rounds", run->round_count);
    ut_json_bool(json, "trusted", checks->trusted);
    write_checks(json, checks);
    write_lines(json, "messages", evidence->messages.data);
    ut_json_close(json, '}');
}

static void print_device(const struct ut_doctor_evidence *evidence, const struct ut_checks *checks)
{
    static const char *const labels[] = {"ok", "note", "FAIL"};
    struct ut_terminal terminal = ut_terminal_of(stdout);
    const char *const colours[] = {terminal.good, terminal.dim, terminal.bad};
    printf("%s%s: ", terminal.bold, evidence->api->name);
    ut_print_text(&terminal, ut_text_of(evidence->untraced.device.name), TEXT_LIMIT);
    printf("%s\n", terminal.plain);
    print_line("", "", ut_text_of(evidence->untraced.device.driver));
    for (const struct ut_check *check = checks->items; check < checks->items + checks->count;
         check++)
        print_line(colours[check->status], labels[check->status], ut_text_of(check->text));
    const char *messages = evidence->messages.data;
    for (struct ut_text line; ut_next_word(&messages, "\n", &line);)
        print_line(terminal.dim, "log", line);
    putchar('\n');
    fflush(stdout);
}

void ut_doctor_show_device(struct ut_doctor_output *output,
                           const struct ut_doctor_evidence *evidence,
                           const struct ut_checks *checks)
{
    output->device_count++;
    output->trusted_count += checks->trusted;
    if (output->as_json)
        write_device(&output->json, evidence, checks);
    else
        print_device(evidence, checks);
}

void ut_doctor_show_absence(struct ut_doctor_output *output, const char *api, const char *reason)
{
    ut_bytes_printf(&output->absences, "%s: %s\n", api, reason);
}

static void print_verdict(const struct ut_doctor_output *output)
{
    unsigned count = output->device_count, trusted = output->trusted_count;
    if (output->absences.size)
        fputs(output->absences.data, stdout);
    if (!count)
        puts("There is no device to check.");
    else if (trusted == count)
        printf("The times that utrace gives can be trusted on %s.\n",
               count == 1 ? "this device" : "these devices");
    else if (count == 1)
        puts("The times that utrace gives cannot be trusted on this device.");
    else
        printf("The times that utrace gives cannot be trusted on %u of these %u devices.\n",
               count - trusted, count);
    if (trusted < count)
        puts("If the GPU was busy, close other programs and try again. For a bug report, attach "
             "the output of `utrace doctor --json`.");
}

bool ut_doctor_show_verdict(struct ut_doctor_output *output)
{
    bool trusted = output->device_count && output->trusted_count == output->device_count;
    if (output->as_json) {
        ut_json_close(&output->json, ']');
        write_lines(&output->json, "unavailable", output->absences.data);
        ut_json_bool(&output->json, "trusted", trusted);
        ut_json_close(&output->json, '}');
    } else {
        print_verdict(output);
    }
    ut_bytes_fini(&output->absences);
    return trusted;
}
