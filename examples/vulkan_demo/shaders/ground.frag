#version 450
/* A chequered floor under soft shadows. */
layout(binding = 1) uniform sampler2D shadow_map;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main()
{
    float light = 1;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            light -= 0.07 * step(0.01, texture(shadow_map, uv - 0.02 + vec2(x, y) / 256).r);
    ivec2 tile = ivec2(uv * 12);
    color = vec4(vec3(0.5 + 0.1 * ((tile.x ^ tile.y) & 1)) * light, 1);
}
