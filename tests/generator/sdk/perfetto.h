/* Stands in for the one message of Perfetto's C++ SDK that generated code uses. */
#pragma once

#include <cstdint>
#include <string>

#define PERFETTO_DCHECK(condition)

namespace perfetto
{
namespace protos
{
namespace pbzero
{
struct GpuRenderStageEvent {
    std::string text;

    GpuRenderStageEvent *add_extra_data()
    {
        return this;
    }
    void set_name(const std::string &name)
    {
        text += " " + name;
    }
    void set_value(const std::string &value)
    {
        text += "=" + value;
    }
    void set_hash(uint64_t hash)
    {
        text += " hash:" + std::to_string(hash);
    }
    void set_depth(int depth)
    {
        text += " depth:" + std::to_string(depth);
    }
};
} // namespace pbzero
} // namespace protos
} // namespace perfetto
