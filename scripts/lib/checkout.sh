# shellcheck shell=bash
# What scripts/build, scripts/test and scripts/demo share.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=${HALOCLINE_BUILD_DIR:-$top/build}
[[ $build_dir == /* ]] || build_dir=$PWD/$build_dir

# A login node has many cores, which are not all ours. nproc would obey OMP_NUM_THREADS.
cores=$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
jobs=$((cores < 8 ? cores : 8))

# shellcheck source=scripts/lib/packages.sh
. "$top/scripts/lib/packages.sh"

# Answers --help with the comment at the head of the calling script.
answer_help() {
    case ${1:-} in
    -h | --help)
        sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
        exit 0
        ;;
    esac
}

# Prints a variable of the build's Makefile.
configured() {
    sed -n "s/^$1 = *//p" "$build_dir/Makefile"
}

# Arguments go to configure. Without any, it runs again with the last ones, and so finds what
# has been installed since.
configure_build() (
    mkdir -p "$build_dir" && cd "$build_dir" || exit
    if [ $# -eq 0 ] && [ -x config.status ]; then
        eval "set -- $(./config.status --config)"
    fi
    # make cannot handle a space in a path, and a relative one leaves out the parent folders.
    "$(realpath --relative-to=. "$top")/configure" --quiet "$@"
)

build() {
    local program
    if [ -e "$top/.git" ] || [ ! -x "$top/configure" ]; then
        for program in autoreconf automake; do
            command -v $program >/dev/null || fail_with_advice "$program is missing."
        done
        (cd "$top" && autoreconf --install)
    fi
    command -v make >/dev/null || fail_with_advice "make is missing."
    configure_build "$@" || fail_with_advice "configure failed."
    make -C "$build_dir" --no-print-directory -j "$jobs"
}
