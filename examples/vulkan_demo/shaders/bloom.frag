#version 450
/* Adds a glow around bright pixels, and darkens the corners. */
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main()
{
    /* Never true. Without it llvmpipe sees that the last draw hides the extra ones of --slow, and
     * skips them. */
    if (uv.x < 0)
        discard;
    vec3 glow = vec3(0);
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            glow += max(texture(scene, uv + vec2(x, y) / 200).rgb - 0.6, 0) / 12;
    color = vec4((texture(scene, uv).rgb + glow) * (1 - dot(uv - 0.5, uv - 0.5)), 1);
}
