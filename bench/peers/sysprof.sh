#!/usr/bin/env bash
# Runs PROGRAM, built from scopes.c, under sysprof-cli. Usage: sysprof.sh PROGRAM
set -euo pipefail
# shellcheck source=bench/peers/peer.bash
source "$(dirname "$0")/peer.bash"
isolate "$@"
export DBUS_SYSTEM_BUS_ADDRESS=unix:path=$PWD/no-bus

print_version "$(pkg-config --modversion sysprof-capture-4)"
# sysprof-cli may not exit when its program does, so wait for the row instead.
mkfifo row
# shellcheck disable=SC2016
sysprof-cli --force --no-perf --no-cpu --no-memory --no-disk --no-network --no-battery --no-decode \
    marks.syscap -- sh -c 'exec "$0" sysprof >row' "$1" >sysprof.log 2>&1 &
grep . row
