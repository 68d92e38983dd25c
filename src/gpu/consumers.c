#include "gpu/consumers.h"

struct ut_consumers ut_consumers;
