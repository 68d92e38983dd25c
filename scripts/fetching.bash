# Sourced by the get-* scripts, which unpack packages into a cache and leave the system alone.

# shellcheck disable=SC2034 # for those scripts
cache=${XDG_CACHE_HOME:-$HOME/.cache}/utrace
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: apt_fetch FOLDER deb|deb-src SUITE ARCHITECTURE APT_ARGUMENT...
# Runs apt-get in FOLDER, on one suite of the Debian mirror that this machine uses.
apt_fetch() {
    local state=$1 type=$2 suite=$3 architecture=$4 mirror
    shift 4
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        awk '/\/debian\/$/ && !found++')
    if [[ -z $mirror ]]; then
        echo "${0##*/}: needs a Debian mirror among apt's sources, to $*" >&2
        return 1
    fi
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
    echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
        -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" "$@")
}

# Usage: unpack_packages FOLDER SUITE ARCHITECTURE PACKAGE...
unpack_packages() {
    local state deb
    state=$(mktemp -d -p "$work")
    apt_fetch "$state" deb "$2" "$3" download "${@:4}"
    mkdir -p "$1"
    for deb in "$state"/*.deb; do dpkg -x "$deb" "$1"; done
}

# Usage: unpack_source FOLDER SUITE PACKAGE
# Unpacks the upstream source, without Debian's patches.
unpack_source() {
    local state
    state=$(mktemp -d -p "$work")
    apt_fetch "$state" deb-src "$2" "$(dpkg --print-architecture)" \
        source --download-only --tar-only "$3"
    tar -x -C "$1" --strip-components=1 -f "$state/$3"_*.orig.tar.?z
}

need_micromamba() {
    if ! command -v micromamba >/dev/null; then
        echo "${0##*/}: needs micromamba on the PATH, for conda-forge's $1" >&2
        return 1
    fi
}
