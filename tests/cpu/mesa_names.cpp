#include "mesa_names.c" // NOLINT(bugprone-suspicious-include)
