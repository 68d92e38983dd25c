/* Every form of the macros, as C and as C++. It is compiled, and with U_TRACE_DISABLE also run. */
#include <utrace/vulkan.h>

int main(int argc, char **argv)
{
    VkCommandBuffer commands = U_TRACE_NULL_;
    uint64_t size = 4;
    U_TRACE_VK_SCOPE(commands, "plain");
    U_TRACE_VK_SCOPE(commands, argv[0]);
    U_TRACE_VK_SCOPE(commands, "formatted %d", argc++);
    U_TRACE_VK_SCOPE_WITH(commands, (U_TRACE_ROLE(PASS), U_TRACE_BYTES("size", size)), "typed");
    U_TRACE_VK_BEGIN(commands, "pair %s", argv[0]);
    U_TRACE_VK_BEGIN_WITH(commands, (U_TRACE_BOOL("first", argc == 1)), argv[0]);
    U_TRACE_VK_END(commands);
    U_TRACE_VK_END(commands);
    U_TRACE_SCOPE_WITH((U_TRACE_TEXT("path", argv[0]), U_TRACE_REAL("scale", 0.5)), "on the CPU %d",
                       argc);
    U_TRACE_SCOPE_RESULT(U_TRACE_INT("count", argc++));
    U_TRACE_INSTANT_WITH((U_TRACE_ID("handle", size)), "moment");
    return argc - 1;
}
