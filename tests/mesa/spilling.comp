#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 data[]; };

// More values are live across the loop than any GPU has registers for. The indices are constants,
// so that the compiler does not have to keep the array in memory.
#define FOUR(X, n) X(n) X(n + 1) X(n + 2) X(n + 3)
#define SIXTEEN(X, n) FOUR(X, n) FOUR(X, n + 4) FOUR(X, n + 8) FOUR(X, n + 12)
#define ALL(X) SIXTEEN(X, 0) SIXTEEN(X, 16) SIXTEEN(X, 32) SIXTEEN(X, 48) SIXTEEN(X, 64)
#define LOAD(n) values[n] = data[n + gl_LocalInvocationIndex];
#define STEP(n) values[n] = values[n] * factor + 1.0;
#define STORE(n) data[n + gl_LocalInvocationIndex] = values[n];

void main()
{
    vec4 values[80];
    ALL(LOAD)
    for (float factor = data[0].x; factor < data[0].y; factor++) {
        ALL(STEP)
    }
    ALL(STORE)
}
