/* A gzip stream that can be ended after any piece. It is one member, since some readers, Perfetto
 * among them, stop after the first. One thread at a time. */
#pragma once

#include "base/bytes.h"

enum {
    UT_GZIP_END_SIZE = 10
};

struct ut_gzip;

/* NULL, with errno set, when memory runs out or the library was built without zlib. */
struct ut_gzip *ut_gzip_create(void);

/* The compressed piece, followed by UT_GZIP_END_SIZE bytes that would end the stream there. Valid
 * until the next call. Empty when memory runs out, which leaves the stream unusable. */
struct ut_text ut_gzip_compress(struct ut_gzip *gzip, const void *data, size_t size);

/* Accepts NULL. */
void ut_gzip_destroy(struct ut_gzip *gzip);
