/* The reader of Mesa's JSON. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(UT_TEXT("[\n{\n\"frame\": 0,\n\"batches\""), data, size);
    return 0;
}
