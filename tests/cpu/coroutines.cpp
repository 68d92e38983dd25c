// C++20 coroutines whose scopes span suspensions, resumed in turn and each time by a new thread.
// With an argument, the scheduler announces them.
#include <coroutine>
#include <string>
#include <thread>
#include <vector>

#include "timed.h"

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        static std::suspend_always initial_suspend()
        {
            return {};
        }
        static std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        static void return_void()
        {
        }
        static void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

static __attribute__((noinline)) void helper()
{
    U_TRACE_SCOPE("helper");
}

static Task load(int index, int suspensions)
{
    const std::string name = "load " + std::to_string(index);
    {
        U_TRACE_SCOPE("load %d", index);
        for (int i = 0; i < suspensions; i++) {
            U_TRACE_SCOPE("wait");
            helper();
            co_await std::suspend_always{};
        }
        before_end(name.c_str());
    }
    after_end(name.c_str());
}

int main(int argc, char **)
{
    std::vector<Task> tasks;
    for (const int suspensions : {1, 3, 2, 4})
        tasks.push_back(load(static_cast<int>(tasks.size()), suspensions));
    for (int round = 0; round < 5; round++) {
        for (const Task &task : tasks) {
            if (task.handle.done())
                continue;
            std::thread([&] {
                U_TRACE_SCOPE("resume");
                if (argc > 1)
                    U_TRACE_FIBER_ENTER(task.handle.address(), "task");
                task.handle.resume();
                if (argc > 1)
                    U_TRACE_FIBER_LEAVE();
            }).join();
        }
    }
    for (const Task &task : tasks)
        task.handle.destroy();
}
