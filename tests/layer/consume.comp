#version 450

// Overwrites the arguments of its own indirect dispatch.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Arguments {
    uint groups_x;
};

void main()
{
    groups_x = 9;
}
