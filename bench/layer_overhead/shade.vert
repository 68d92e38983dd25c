#version 450

// A triangle over an eighth of the target, in one of four corners.
void main()
{
    vec2 corner = vec2(gl_InstanceIndex & 1, gl_InstanceIndex >> 1 & 1) - 1.0;
    gl_Position = vec4(corner + vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1), 0.0, 1.0);
}
