#version 450

layout(local_size_x = 4, local_size_y = 2, local_size_z_id = 7) in;

void main()
{
}
