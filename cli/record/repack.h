/* While it is written, a trace is compressed in small blocks, so that a crash loses little. That
 * costs about 6 KB a second, which is much of a short trace. */
#pragma once

/* Compresses the same packets again in large blocks, and replaces the finished trace at `path` in
 * one step. A trace that is long, not compressed or not ours alone stays as it is, and so does any
 * trace where this fails. */
void ut_repack_trace(const char *path);
