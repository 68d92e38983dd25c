/* The Perfetto reader, and the choice of a reader. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(UT_TEXT(""), data, size);
    return 0;
}
