/* The reader of Chrome's JSON. The Perfetto target reaches its object form. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(UT_TEXT("[{\"ph\""), data, size);
    return 0;
}
