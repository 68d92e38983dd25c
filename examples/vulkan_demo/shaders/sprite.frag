#version 450
/* A lit ball. */
layout(location = 0) in vec3 corner_and_hue;
layout(location = 0) out vec4 color;

void main()
{
    vec2 corner = corner_and_hue.xy;
    if (dot(corner, corner) > 1)
        discard;
    vec3 normal = vec3(corner, sqrt(1 - dot(corner, corner)));
    vec3 tint = 0.6 + 0.4 * cos(6.28 * (corner_and_hue.z + vec3(0, 0.33, 0.67)));
    color = vec4(tint * (0.3 + 0.7 * max(dot(normal, vec3(-0.48, -0.6, 0.64)), 0)), 1);
}
