/* Usage: timed NS. Traces twenty slices that each claim to take so long, whatever the machine does.
 */
#include <stdlib.h>
#include <time.h>
#include <utrace/cpu.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    uint64_t track = u_trace_new_track("work"), length_ns = strtoull(argv[1], NULL, 10);
    for (uint64_t i = 1; i <= 20; i++) {
        U_TRACE_TIMESTAMP_BEGIN("step", track, 0, CLOCK_BOOTTIME, 2 * i * length_ns);
        U_TRACE_TIMESTAMP_END("step", track, CLOCK_BOOTTIME, (2 * i + 1) * length_ns);
    }
    return EXIT_SUCCESS;
}
