#!/usr/bin/env bash
# Runs PROGRAM, built from scopes.c, under a live LTTng session. Usage: lttng.sh PROGRAM
set -euo pipefail
# shellcheck source=bench/peers/peer.bash
source "$(dirname "$0")/peer.bash"
isolate "$@"
export LTTNG_HOME=$PWD

print_version "$(pkg-config --modversion lttng-ust)"
lttng-sessiond --background --no-kernel --group root 2>sessiond.log
{
    lttng create bench --output "$PWD/lttng"
    lttng enable-channel --userspace --subbuf-size 4M --num-subbuf 4 scopes
    lttng enable-event --userspace --channel scopes 'bench:*'
    lttng start
} >lttng.log
"$1" lttng
lttng stop >>lttng.log
lttng list bench | grep -q 'Discarded events: 0$'
