#include "releases.c" // NOLINT(bugprone-suspicious-include)
