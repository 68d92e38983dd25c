# Sourced by each peer's script, which runs in a scratch folder.

# shellcheck disable=SC2034 # for those scripts
bench=$(dirname "$(readlink -f "$0")")/..

print_version() {
    echo "{\"version\": \"$1\"}"
}

# Usage: isolate "$@"
# Starts the script again in private namespaces. Those give a peer's daemons sockets of their own,
# keep them off the network, and end them with the script.
isolate() {
    if [[ $$ != 1 ]]; then
        exec timeout -s KILL 120 \
            unshare --map-root-user --mount-proc --net --pid --kill-child "$0" "$@"
    fi
    mount -t tmpfs none /run
    mount -t tmpfs none /dev/shm
    PATH=$PATH:/usr/sbin ip link set lo up
}
