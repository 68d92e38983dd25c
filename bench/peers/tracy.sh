#!/usr/bin/env bash
# Builds tracy.cpp with conda-forge's Tracy client, and runs it.
set -euo pipefail
# shellcheck source=bench/peers/peer.bash
source "$(dirname "$0")/peer.bash"

if [[ ! -e bench-tracy ]]; then
    tracy=$("$bench/../scripts/get-tracy")
    library=$(readlink -f "$tracy/lib/libTracyClient.so")
    print_version "${library##*.so.}"
    cc -O2 -c "$bench/harness.c"
    c++ -O2 -I"$bench" -isystem "$tracy/include/tracy" "$bench/peers/tracy.cpp" harness.o \
        -L"$tracy/lib" -Wl,-rpath,"$tracy/lib" -lTracyClient -pthread -o bench-tracy
fi
isolate "$@"
# The other settings switch off what Tracy does besides scopes, which could only slow it down.
TRACY_PORT=8086 TRACY_ONLY_LOCALHOST=1 TRACY_ONLY_IPV4=1 TRACY_NO_SYS_TRACE=1 \
    TRACY_NO_INVARIANT_CHECK=1 ./bench-tracy
