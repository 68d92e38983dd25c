#include "perfetto/results.h"

#include "model/packed_args.h"

#define MAX_MEMORY (64u << 10)

bool ut_results_add(struct ut_results *results, uint32_t depth, const struct ut_arg *args,
                    uint32_t count)
{
    const size_t size = count * sizeof(depth) + ut_packed_args_size(NULL, args, count);
    char *at =
        results->bytes.size + size <= MAX_MEMORY ? ut_bytes_room(&results->bytes, size) : NULL;
    results->bytes.failed = false;
    if (!at)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        at = ut_pack_args(mempcpy(at, &depth, sizeof(depth)), NULL, &args[i], 1);
        results->depth = depth;
    }
    results->bytes.size += size;
    return true;
}

uint32_t ut_results_take(struct ut_results *results, uint32_t depth,
                         struct ut_arg args[UT_MAX_RESULTS])
{
    if (results->depth != depth)
        return 0;
    struct ut_text rest = ut_bytes_text(&results->bytes);
    results->bytes.size = results->depth = 0;
    uint32_t count = 0, its_depth;
    struct ut_arg arg;
    while (ut_unpack(&rest, &its_depth, sizeof(its_depth)) &&
           ut_unpack_args(&rest, NULL, &arg, 1)) {
        if (its_depth < depth) {
            results->depth = its_depth;
            results->bytes.size = (size_t)(rest.data - results->bytes.data);
        } else if (count < UT_MAX_RESULTS) {
            args[count++] = arg;
        }
    }
    return count;
}

void ut_results_fini(struct ut_results *results)
{
    ut_bytes_fini(&results->bytes);
}
