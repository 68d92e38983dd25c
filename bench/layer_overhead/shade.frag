#version 450

layout(location = 0) out vec4 color;

void main()
{
    color = vec4(sin(gl_FragCoord.xy * 0.1), cos(gl_FragCoord.xy * 0.2));
}
