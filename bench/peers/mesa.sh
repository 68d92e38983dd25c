#!/usr/bin/env bash
# Builds our GPU benchmarks on Mesa's own u_trace and its generator, and runs them.
set -euo pipefail
# shellcheck source=bench/peers/peer.bash
source "$(dirname "$0")/peer.bash"
mesa=$("$bench/../scripts/get-mesa")

# What Mesa's build would define on Linux, for a release.
flags=(-O2 -DNDEBUG -D_GNU_SOURCE -DHAVE_PTHREAD -DHAVE_STRUCT_TIMESPEC -DHAVE_LINUX_FUTEX_H
    -DHAVE_SECURE_GETENV -DHAVE_ENDIAN_H -DHAVE_PROGRAM_INVOCATION_NAME -DHAVE_SYSCONF
    -DHAVE_PTHREAD_SETAFFINITY -DUSE_GCC_ATOMIC_BUILTINS -DHAVE___BUILTIN_EXPECT -DHAVE___BUILTIN_CLZ
    -DHAVE___BUILTIN_CLZLL -DHAVE___BUILTIN_FFS -DHAVE___BUILTIN_FFSLL -DHAVE___BUILTIN_POPCOUNT
    -I"$mesa/include" -I"$mesa/src" -I"$mesa/src/util" -I"$mesa/src/util/perf" -I.
    -include inttypes.h -ffunction-sections -fdata-sections)
sources=("$mesa"/src/util/{perf/u_trace,u_queue,u_vector,ralloc,u_debug,u_call_once,u_thread}.c
    "$mesa"/src/util/{futex,simple_mtx,os_file,os_time,os_misc,u_process,u_cpu_detect,hash_table}.c
    "$mesa"/src/c11/impl/{threads_posix,time}.c)

"$mesa/../tools/bin/python" -B "$bench/print_tracepoints.py" -p "$mesa/src/util/perf" --out .
cc "${flags[@]}" -c "${sources[@]}" print_tracepoints.c "$bench/harness.c"
print_version "$(<"$mesa/VERSION")"
for name in gpu_events print; do
    cc "${flags[@]}" -DBENCH_MESA "$bench/$name.c" ./*.o -Wl,--gc-sections -pthread -lm -o "$name"
    "./$name"
done
