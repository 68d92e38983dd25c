# Sourced by the get-* scripts, which unpack packages into a cache and leave the system alone.

# shellcheck disable=SC2034 # for those scripts
cache=${XDG_CACHE_HOME:-$HOME/.cache}/utrace
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: unpack_packages FOLDER SUITE ARCHITECTURE PACKAGE...
# The packages come from the Debian mirror that this machine uses.
unpack_packages() {
    local folder=$1 suite=$2 architecture=$3 state mirror deb
    shift 3
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        awk '/\/debian\/$/ && !found++')
    if [[ -z $mirror ]]; then
        echo "${0##*/}: needs a Debian mirror among apt's sources, for $*" >&2
        return 1
    fi
    state=$(mktemp -d -p "$work")
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$folder"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$state/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
        -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" download "$@")
    for deb in "$state"/*.deb; do dpkg -x "$deb" "$folder"; done
}

need_micromamba() {
    if ! command -v micromamba >/dev/null; then
        echo "${0##*/}: needs micromamba on the PATH, for conda-forge's $1" >&2
        return 1
    fi
}
