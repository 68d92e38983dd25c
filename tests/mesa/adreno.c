/* Preloaded before Mesa's drm-shim, which executes nothing and so leaves every timestamp 0. This
 * runs enough of each submitted Adreno 6xx command stream for tracing: timestamps, memory writes
 * and copies. Draws, dispatches and blits only take time.
 *
 * The clock follows CLOCK_MONOTONIC. With ADRENO_COUNTED_CLOCK set it advances only with the
 * commands, so that two runs of one command stream give the same times. */
#include <dlfcn.h>
#include <libdrm/drm.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include <libdrm/msm_drm.h>

enum opcode {
    DRAW_INDIRECT_MULTI = 0x2a,
    BLIT = 0x2c,
    EXEC_CS = 0x33,
    DRAW_INDX_OFFSET = 0x38,
    MEM_WRITE = 0x3d,
    REG_TO_MEM = 0x3e,
    INDIRECT_BUFFER = 0x3f,
    EXEC_CS_INDIRECT = 0x41,
    EVENT_WRITE = 0x46,
    COND_REG_EXEC = 0x47,
    SET_MARKER = 0x65,
    MEM_TO_MEM = 0x73,
    MEMCPY = 0x75,
};

enum {
    MAX_HANDLES = 1 << 14,
    ALWAYS_ON_COUNTER = 0x980,
    EVENT_BLIT = 30,
    /* The counter runs at 19.2 MHz, so work takes 20 microseconds. */
    WORK_TICKS = 384,
};

/* The kernel's present form of DRM_MSM_GEM_INFO, which libdrm's header predates. */
struct buffer_info {
    uint32_t handle;
    enum {
        GET_OFFSET = 0,
        GET_IOVA = 1,
        SET_IOVA = 4
    } info;
    uint64_t value, unused;
};
#define IOCTL_BUFFER_INFO DRM_IOWR(DRM_COMMAND_BASE + DRM_MSM_GEM_INFO, struct buffer_info)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer {
    uint64_t iova, size;
    char *map;
} buffers[MAX_HANDLES];
static uint32_t handle_end;
static uint32_t render_mode; /* as the bit that a conditional packet tests */
static uint64_t counted_ticks = 19200000;

static uint64_t read_clock(void)
{
    if (getenv("ADRENO_COUNTED_CLOCK"))
        return counted_ticks++;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 19200000 + (uint64_t)now.tv_nsec * 192 / 10000;
}

static void work(void)
{
    for (uint64_t end = read_clock() + WORK_TICKS; read_clock() < end;)
        continue;
}

/* An access outside every buffer is a fault on real hardware too. */
static void *memory_at(const uint32_t *address, uint64_t size)
{
    uint64_t iova = address[0] | (uint64_t)address[1] << 32;
    for (struct buffer *buffer = buffers; buffer < buffers + handle_end; buffer++) {
        if (buffer->map && iova >= buffer->iova && iova + size <= buffer->iova + buffer->size)
            return buffer->map + (iova - buffer->iova);
    }
    fprintf(stderr, "GPU fault at 0x%llx\n", (unsigned long long)iova);
    abort();
}

static void write_time(const uint32_t *address)
{
    uint64_t ticks = read_clock();
    memcpy(memory_at(address, sizeof(ticks)), &ticks, sizeof(ticks));
}

static void copy(const uint32_t *to, const uint32_t *from, uint64_t size)
{
    memmove(memory_at(to, size), memory_at(from, size), size);
}

static void write_event(const uint32_t *words, uint32_t count)
{
    if ((words[0] & 0xff) == EVENT_BLIT)
        work();
    else if (count == 4 && words[0] & 1u << 30)
        write_time(words + 1);
    else if (count == 4)
        memcpy(memory_at(words + 1, 4), &words[3], 4);
}

static void set_marker(uint32_t marker)
{
    static const uint32_t mode_bits[] = {[1] = 1u << 27, [2] = 1u << 25, [4] = 1u << 26};
    if (marker < 5 && mode_bits[marker])
        render_mode = mode_bits[marker];
}

static void execute(const uint32_t *words, size_t count);

/* Returns how many of the following words to skip. NOLINTNEXTLINE(misc-no-recursion) */
static uint32_t execute_packet(enum opcode opcode, const uint32_t *words, uint32_t count)
{
    switch (opcode) {
    case DRAW_INDIRECT_MULTI:
    case DRAW_INDX_OFFSET:
    case EXEC_CS:
    case EXEC_CS_INDIRECT:
    case BLIT:
        work();
        break;
    case MEM_WRITE:
        memcpy(memory_at(words, (count - 2) * 4ul), words + 2, (count - 2) * 4ul);
        break;
    case REG_TO_MEM:
        if ((words[0] & 0x3ffff) == ALWAYS_ON_COUNTER)
            write_time(words + 1);
        break;
    case INDIRECT_BUFFER:
        if (words[2])
            execute(memory_at(words, words[2] * 4ul), words[2]);
        break;
    case EVENT_WRITE:
        write_event(words, count);
        break;
    case COND_REG_EXEC: /* only tests of the render mode can fail here */
        return words[0] >> 28 == 3 && !(words[0] & render_mode) ? words[count - 1] : 0;
    case SET_MARKER:
        set_marker(words[0] & 0x10f);
        break;
    case MEM_TO_MEM:
        if (count == 5)
            copy(words + 1, words + 3, words[0] & 1u << 29 ? 8 : 4);
        break;
    case MEMCPY:
        copy(words + 3, words + 1, words[0] * 4ul);
        break;
    }
    return 0;
}

/* Packets of type 7 are commands, and those of type 4 set registers.
 * NOLINTNEXTLINE(misc-no-recursion) */
static void execute(const uint32_t *words, size_t count)
{
    for (size_t at = 0; at < count;) {
        uint32_t header = words[at++];
        if (header >> 28 == 7)
            at += execute_packet(header >> 16 & 0x7f, words + at, header & 0x3fff);
        at += header & (header >> 28 == 7 ? 0x3fff : 0x7f);
    }
}

static void submit(const struct drm_msm_gem_submit *request)
{
    const struct drm_msm_gem_submit_bo *listed = (const void *)(uintptr_t)request->bos;
    const struct drm_msm_gem_submit_cmd *streams = (const void *)(uintptr_t)request->cmds;
    for (uint32_t i = 0; i < request->nr_cmds; i++) {
        const char *map = buffers[listed[streams[i].submit_idx].handle].map;
        execute((const void *)(map + streams[i].submit_offset), streams[i].size / 4);
    }
}

static int shim_ioctl(int fd, unsigned long request, void *argument)
{
    int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    return next(fd, request, argument);
}

/* The shim reuses memory, where the kernel gives zeros. */
static void add_buffer(int fd, const struct drm_msm_gem_new *request)
{
    struct buffer_info offset = {.handle = request->handle, .info = GET_OFFSET};
    if (request->handle >= MAX_HANDLES || shim_ioctl(fd, IOCTL_BUFFER_INFO, &offset) != 0)
        abort();
    char *map =
        mmap(NULL, request->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset.value);
    if (map == MAP_FAILED || madvise(map, request->size, MADV_REMOVE) != 0)
        abort();
    buffers[request->handle] = (struct buffer){.size = request->size, .map = map};
    if (request->handle >= handle_end)
        handle_end = request->handle + 1;
}

static void follow(int fd, unsigned long request, void *argument)
{
    struct drm_msm_param *parameter = argument;
    const struct buffer_info *info = argument;
    unsigned number = _IOC_NR(request) - DRM_COMMAND_BASE;
    if (number == DRM_MSM_GET_PARAM && parameter->param == MSM_PARAM_TIMESTAMP)
        parameter->value = read_clock();
    else if (number == DRM_MSM_GEM_NEW)
        add_buffer(fd, argument);
    else if (number == DRM_MSM_GEM_INFO && (info->info == GET_IOVA || info->info == SET_IOVA))
        buffers[info->handle].iova = info->value;
    else if (number == DRM_MSM_GEM_SUBMIT)
        submit(argument);
}

static void remove_buffer(struct buffer *buffer)
{
    if (buffer->map)
        munmap(buffer->map, buffer->size);
    *buffer = (struct buffer){0};
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return shim_ioctl(fd, request, argument);

    pthread_mutex_lock(&lock);
    if ((uint32_t)request == DRM_IOCTL_GEM_CLOSE)
        remove_buffer(&buffers[((struct drm_gem_close *)argument)->handle]);
    int result = shim_ioctl(fd, request, argument);
    if (result == 0)
        follow(fd, request, argument);
    pthread_mutex_unlock(&lock);
    return result;
}
