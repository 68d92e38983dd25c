// Scopes before main(), after it, and while an exception unwinds.
#include <thread>

#include <utrace/cpu.h>

struct Traced {
    const char *name;
    explicit Traced(const char *given) noexcept : name(given)
    {
        U_TRACE_SCOPE("construct %s", name);
    }
    ~Traced()
    {
        U_TRACE_SCOPE("destroy %s", name);
    }
};

static Traced global("global");

__attribute__((constructor(102))) static void early()
{
    U_TRACE_FUNC();
}

__attribute__((destructor(102))) static void late()
{
    U_TRACE_FUNC();
}

int main()
{
    std::thread([] { thread_local Traced local("thread_local"); }).join();
    try {
        U_TRACE_SCOPE("throws");
        throw 1;
    } catch (int) {
        U_TRACE_SCOPE("catches");
    }
}
