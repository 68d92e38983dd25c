/* A library with scopes, for dlopen(). */
#include <utrace/cpu.h>

void plugin_work(int round);

void plugin_work(int round)
{
    U_TRACE_FUNC();
    U_TRACE_SCOPE("plug-in round %d of %s", round, "a string in the plug-in");
}
