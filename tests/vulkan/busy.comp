#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Out {
    float values[];
};

void main()
{
    float value = float(gl_GlobalInvocationID.x);
    for (int i = 0; i < 200; i++)
        value = sin(value) + 1.5;
    values[gl_GlobalInvocationID.x] = value;
}
