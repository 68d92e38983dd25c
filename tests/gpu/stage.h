/* What the scenes share. Each drives the made-up GPU, and the tests read what it leaves. */
#pragma once

#include <pthread.h>

#include "../support/scene.h"
#include "fake_gpu.h"
#include "gpu_tracepoints.h"

extern struct fake_gpu gpu;
extern struct fake_stream stream;
extern struct u_trace_context_params params; /* a scene may change these before start() */

/* The program is linked with --wrap=pthread_create, so a scene can act as a thread starts. Its own
 * threads may bypass that. */
extern void (*before_thread_start)(void);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* Whether the command line's options include this one. */
bool has(const char *option);

void start(void);
void stop(void);
void pass(struct fake_stream *s, uint32_t id, uint32_t draws);

/* Hands the stream over with a fence that the scene has yet to signal. */
struct fake_fence *submit_pending(struct fake_stream *s);
