#version 450

// Each triangle covers the target, except that the fourth lies wholly outside it.
void main()
{
    int corner = gl_VertexIndex % 3;
    vec2 position = vec2(corner & 1, corner >> 1) * 4.0 - 1.0;
    gl_Position = vec4(position + (gl_VertexIndex / 3 == 3 ? 8.0 : 0.0), 0.0, 1.0);
}
