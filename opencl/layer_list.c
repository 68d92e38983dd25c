#include "layer_list.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/bytes.h"

/* The kernel lays the inherited variables out one after another, between these two addresses. So
 * what follows the value is either a part that was cut off, or the next variable with its '='. */
static bool is_inherited(const char *text)
{
    return (uintptr_t)text > getauxval(AT_RANDOM) && (uintptr_t)text < getauxval(AT_EXECFN);
}

static const char *next_part(const char *part)
{
    const char *next = part + strlen(part) + 1;
    return is_inherited(next) && !strchr(next, '=') ? next : NULL;
}

/* The loader goes on with the old text, which setenv() leaves as it is. */
void ut_cl_restore_layer_list(void)
{
    const char *part = getenv("OPENCL_LAYERS");
    if (!part || !is_inherited(part) || !next_part(part))
        return;
    struct ut_bytes list = {0};
    ut_bytes_printf(&list, "%s", part);
    while ((part = next_part(part)))
        ut_bytes_printf(&list, ":%s", part);
    if (!list.failed)
        setenv("OPENCL_LAYERS", list.data, 1);
    ut_bytes_fini(&list);
}
