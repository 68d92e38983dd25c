/* The reader of Mesa's CSV. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(UT_TEXT("frame,batch,time_ns,event"), data, size);
    return 0;
}
