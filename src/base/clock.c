#include "base/clock.h"

enum {
    OFFSET_TRIES = 3
};

int64_t ut_clock_offset_to_boot(clockid_t clock)
{
    if (clock == CLOCK_BOOTTIME)
        return 0;

    /* The clock is read between two reads of boot time. The try in which those are closest was
     * disturbed least. */
    uint64_t narrowest = UINT64_MAX;
    int64_t offset = 0;
    for (int i = 0; i < OFFSET_TRIES; i++) {
        uint64_t before = ut_boot_ns();
        uint64_t other = ut_clock_ns(clock);
        uint64_t width = ut_boot_ns() - before;
        if (width < narrowest) {
            narrowest = width;
            offset = (int64_t)(before + width / 2 - other);
        }
    }
    return offset;
}
