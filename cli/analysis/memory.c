#include "analysis/memory.h"

#include "base/log.h"
#include "commands.h"

void ut_out_of_memory(void)
{
    ut_log("out of memory");
    exit(UT_EXIT_FAILURE);
}
