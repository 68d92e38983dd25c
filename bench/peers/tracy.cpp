/* What a scope costs with Tracy's C++ macros, while its client sends to a server. Without a server
 * its queue would only grow, and page faults would count against it. conda-forge has no server that
 * runs without a window, so a thread here connects and discards what it gets. */
#include <arpa/inet.h>
#include <cstdlib>
#include <thread>
#include <unistd.h>

#define TRACY_ENABLE
#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

extern "C" {
#include "harness.h"
}

enum {
    PORT = 8086, /* as in tracy.sh, which gives this program a network of its own */
    ROUND = 200000,
    DRAIN_US = 100000,
};

static void discard_trace()
{
    sockaddr_in client = {};
    client.sin_family = AF_INET;
    client.sin_port = htons(PORT);
    client.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        _exit(EXIT_FAILURE);
    while (connect(fd, reinterpret_cast<sockaddr *>(&client), sizeof(client)) != 0)
        usleep(DRAIN_US);
    const uint32_t version = tracy::ProtocolVersion;
    send(fd, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize, 0);
    send(fd, &version, sizeof(version), 0);
    static char bytes[1 << 16];
    while (read(fd, bytes, sizeof(bytes)) > 0)
        continue;
    _exit(EXIT_FAILURE);
}

static __attribute__((noinline)) void plain_scope()
{
    ZoneScopedN("work");
    __asm__ volatile("");
}

static __attribute__((noinline)) void formatted_scope(unsigned size, const char *heap)
{
    ZoneScoped;
    ZoneNameF("upload %u bytes to %s", size, heap);
    __asm__ volatile("");
}

static void run_plain(void *, long iterations)
{
    for (long i = 0; i < iterations; i++)
        plain_scope();
}

static void run_formatted(void *, long iterations)
{
    for (long i = 0; i < iterations; i++)
        formatted_scope(static_cast<unsigned>(i), "vram");
}

static void let_it_drain(void *)
{
    usleep(DRAIN_US);
}

int main()
{
    std::thread(discard_trace).detach();
    while (!TracyIsConnected)
        usleep(DRAIN_US);
    bench_row_in_floors(BENCH_SCOPE,
                        bench_compare({run_plain, let_it_drain, nullptr}, bench_floor, ROUND),
                        BENCH_NO_BUDGET);
    bench_row_in_floors(BENCH_FORMATTED_SCOPE,
                        bench_compare({run_formatted, let_it_drain, nullptr}, bench_floor, ROUND),
                        BENCH_NO_BUDGET);
    /* At exit, the client would wait for a server to end the conversation. */
    _exit(EXIT_SUCCESS);
}
