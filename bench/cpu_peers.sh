#!/usr/bin/env bash
# Runs bench-cpu_peers under a live LTTng session, then under sysprof-cli.
# Usage: cpu_peers.sh PROGRAM, in a scratch folder.
set -euo pipefail

# Private namespaces give the daemons sockets of their own, and end them with this script.
if [[ $$ != 1 ]]; then
    exec timeout -s KILL 120 unshare --map-root-user --mount-proc --pid --kill-child "$0" "$1"
fi
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
export LTTNG_HOME=$PWD DBUS_SYSTEM_BUS_ADDRESS=unix:path=$PWD/no-bus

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

# sysprof-cli may not exit when its program does, so wait for the row instead.
mkfifo row
# shellcheck disable=SC2016
sysprof-cli --force --no-perf --no-cpu --no-memory --no-disk --no-network --no-battery --no-decode \
    marks.syscap -- sh -c 'exec "$0" sysprof >row' "$1" >sysprof.log 2>&1 &
grep . row
