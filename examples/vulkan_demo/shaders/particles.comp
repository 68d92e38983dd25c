#version 450
/* Moves each particle along its orbit. The result depends only on the time. */
layout(local_size_x = 64) in;
layout(push_constant) uniform Constants { float time; };
layout(binding = 0) writeonly buffer Particles { vec4 particles[]; };

void main()
{
    uint index = gl_GlobalInvocationID.x;
    float radius = 0.15 + 0.7 * fract(float(index) * 0.618034);
    vec2 position = radius * vec2(cos(float(index)), sin(float(index)));
    const int steps = 256;
    for (int step = 0; step < steps; step++)
        position += vec2(-position.y, position.x) * time / (radius * float(steps));
    particles[index] = vec4(position, 0.01 + 0.02 * fract(float(index) * 0.37), radius);
}
