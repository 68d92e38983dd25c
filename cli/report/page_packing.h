/* Packs a run's frames and ranges into a text that is small enough to stand in a page. */
#pragma once

#include "report/page_detail.h"

/* Thins `detail` until the text has at most about `size_limit` bytes. The caller frees it. */
struct ut_bytes ut_page_pack(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                             size_t size_limit);
