/* The reader of Mesa's text. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(UT_TEXT("+----- NS -----+"), data, size);
    return 0;
}
