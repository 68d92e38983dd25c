#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {
    float values[];
};

void main()
{
    uint id = gl_GlobalInvocationID.x;
    values[id] = sin(values[id] + float(id));
}
