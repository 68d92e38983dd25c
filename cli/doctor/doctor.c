/* `utrace doctor`: checks, on each device of this machine, that utrace's times are right. */
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "doctor/show.h"
#include "options.h"

static const char help[] =
    "Usage: utrace doctor [--json]\n"
    "\n"
    "Runs small known workloads on each GPU, with and without tracing, and says whether the\n"
    "times that utrace gives there can be trusted. It takes a few seconds for each device.\n"
    "\n"
    "Options:\n"
    "      --json  Print what a bug report needs, as JSON\n"
    "  -h, --help  Show this help\n"
    "\n"
    "Examples:\n"
    "  utrace doctor\n"
    "  utrace doctor --json > doctor.json\n"
    "\n"
    "The exit status is 0 where the times can be trusted, and 1 where they cannot or there is\n"
    "no device.\n";

static const struct ut_doctor_api *const apis[] = {
#if UT_HAVE_LAYER
    &ut_doctor_vulkan,
#endif
#if UT_DOCTOR_HAS_OPENGL
    &ut_doctor_opengl,
#endif
#if UT_HAVE_OPENCL
    &ut_doctor_opencl,
#endif
    NULL,
};

static void check_devices(const struct ut_doctor_api *api, struct ut_doctor_output *output)
{
    for (uint32_t index = 0, count = 1; index < count; index++) {
        struct ut_doctor_evidence evidence;
        ut_doctor_collect(api, index, &evidence);
        if (index == 0)
            count = evidence.untraced.device_count;
        if (count) {
            if (ut_doctor_doubts_scaling(&evidence))
                ut_doctor_collect_longer(index, &evidence);
            struct ut_checks checks;
            ut_doctor_judge(&evidence, &checks);
            ut_doctor_show_device(output, &evidence, &checks);
        } else {
            ut_doctor_show_absence(output, api->name, evidence.problem.data);
        }
        ut_doctor_evidence_fini(&evidence);
    }
}

static int serve(const char *request)
{
    for (const struct ut_doctor_api *const *api = apis; *api; api++) {
        size_t size = strlen((*api)->name);
        if (strncmp(request, (*api)->name, size) == 0 && request[size] == ':' &&
            ut_doctor_serve(*api, (uint32_t)strtoul(request + size + 1, NULL, 10)))
            return UT_EXIT_OK;
    }
    return ut_usage_error("--" UT_DOCTOR_WORKLOAD_OPTION " is for utrace's own use");
}

int ut_doctor_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},
        {UT_DOCTOR_WORKLOAD_OPTION, required_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct ut_doctor_output output = {0};
    for (int option; (option = ut_next_option(argc, argv, "h", options)) != UT_OPTIONS_END;) {
        if (option == 'h') {
            fputs(help, stdout);
            return UT_EXIT_OK;
        }
        if (option == 'w')
            return serve(optarg);
        if (option != 'j')
            return UT_EXIT_USAGE;
        output.as_json = true;
    }
    if (optind < argc)
        return ut_usage_error("doctor takes no arguments");

    ut_doctor_show_start(&output);
    if (!UT_HAVE_LAYER)
        ut_doctor_show_absence(&output, "Vulkan", "this utrace was built without it");
    if (!UT_DOCTOR_HAS_OPENGL)
        ut_doctor_show_absence(&output, "OpenGL",
                               UT_HAVE_OPENGL
                                   ? "this utrace was built without the headers of EGL and OpenGL"
                                   : "this utrace was built without it");
    if (!UT_HAVE_OPENCL)
        ut_doctor_show_absence(&output, "OpenCL", "this utrace was built without it");
    for (const struct ut_doctor_api *const *api = apis; *api; api++)
        check_devices(*api, &output);
    return ut_doctor_show_verdict(&output) ? UT_EXIT_OK : UT_EXIT_FAILURE;
}
