/* What the scenes share. Each drives the made-up GPU, and the tests read what it leaves. */
#pragma once

#include <pthread.h>

#include "../support/scene.h"
#include "fake_gpu.h"
#include "gpu_tracepoints.h"

extern struct fake_gpu gpu;
extern struct fake_stream stream;
extern struct u_trace_context_params params; /* a scene may change these before it starts */

/* The program is linked with --wrap=pthread_create, so a scene can act as a thread starts. Its own
 * threads bypass that by calling __real_pthread_create(). */
extern void (*before_thread_start)(void);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* Whether this text occurs anywhere in the command line's options. */
bool has(const char *option);

/* Set up and end `gpu` and `stream`. start() sets the name and get_progress in `params`. */
void start(void);
void stop(void);

/* Records a range "pass" around that many draws. */
void pass(struct fake_stream *s, uint32_t id, uint32_t draws);

/* Hands the stream over with a fence that the scene has yet to signal. */
struct fake_fence *submit_pending(struct fake_stream *s);
