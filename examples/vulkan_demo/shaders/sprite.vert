#version 450
/* One square for each particle. */
layout(binding = 0) readonly buffer Particles { vec4 particles[]; };
layout(location = 0) out vec3 corner_and_hue;

void main()
{
    const vec2 corners[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(-1, 1),
                                   vec2(-1, 1), vec2(1, -1), vec2(1, 1));
    vec4 particle = particles[gl_InstanceIndex];
    corner_and_hue = vec3(corners[gl_VertexIndex], particle.w);
    gl_Position = vec4(particle.xy + corners[gl_VertexIndex] * particle.z, 0, 1);
}
