#version 450

layout(local_size_x = 64) in;

layout(push_constant) uniform Pass {
    uint spawned_groups; // 0 to move the particles instead
};

layout(binding = 0) buffer World {
    uvec4 groups; // the size of the next simulation
    float height[];
};

void main()
{
    uint id = gl_GlobalInvocationID.x;
    if (spawned_groups > 0) {
        if (id == 0)
            groups = uvec4(groups.x + spawned_groups, 1, 1, 0);
        return;
    }
    float y = height[id];
    for (int i = 0; i < 200; i++)
        y = fract(y + sin(y + float(id)));
    height[id] = y;
}
