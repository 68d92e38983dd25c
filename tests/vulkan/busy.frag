#version 450

layout(location = 0) out vec4 color;

void main()
{
    float value = gl_FragCoord.x + gl_FragCoord.y;
    for (int i = 0; i < 100; i++)
        value = sin(value) + 1.5;
    color = vec4(value);
}
