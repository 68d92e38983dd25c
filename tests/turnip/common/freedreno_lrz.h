#pragma once

enum fd_lrz_gpu_dir {
    LRZ_DISABLED,
    LRZ_LESS,
};

static inline const char *fd_lrz_gpu_dir_to_str(enum fd_lrz_gpu_dir direction)
{
    return direction == LRZ_LESS ? "LESS" : "DISABLED";
}
