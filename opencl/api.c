#include "api.h"

#include <string.h>

cl_icd_dispatch ut_cl_next;

cl_int ut_cl_answer(const void *value, size_t size, size_t room, void *destination,
                    size_t *size_ret)
{
    if (destination && room < size)
        return CL_INVALID_VALUE;
    if (destination)
        memcpy(destination, value, size);
    if (size_ret)
        *size_ret = size;
    return CL_SUCCESS;
}
