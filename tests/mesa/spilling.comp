#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 data[]; };

// More values are live across the loop than any GPU has registers for.
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define ALL(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) TEN(X, 8)
#define LOAD(n) vec4 v##n = data[n + gl_LocalInvocationIndex];
#define STEP(n) v##n = v##n * factor + 1.0;
#define STORE(n) data[n + gl_LocalInvocationIndex] = v##n;

void main()
{
    ALL(LOAD)
    for (float factor = data[0].x; factor < data[0].y; factor++) {
        ALL(STEP)
    }
    ALL(STORE)
}
