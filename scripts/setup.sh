# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds. It speaks on standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$output" >&2
    say "failed: $*"
    return 125
}

# install_packages LIST...: the missing Debian packages of scripts/packages-LIST.txt.
install_packages() {
    local list installed package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        [[ -d $root/build ]] || say "this is not Debian; see scripts/packages-$1.txt for what is needed"
        return 0
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
    for list; do
        while read -r package _; do
            [[ $package == [a-z]* && $'\n'$installed$'\n' != *$'\n'"installed $package"$'\n'* ]] &&
                missing+=("$package")
        done <"$root/scripts/packages-$list.txt"
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# configure FOLDER [MESON OPTIONS...]: sets a build folder up, anew whenever the packages changed.
configure() {
    local folder=$root/$1 again=()
    shift
    [[ -f $folder/build.ninja && ! /var/lib/dpkg/status -nt $folder/meson-logs/meson-log.txt ]] && return
    say "setting up ${folder#"$root"/}"
    [[ -f $folder/build.ninja ]] && again=(--reconfigure)
    quietly meson setup "${again[@]}" "$folder" "$root" "$@"
}

# build FOLDER [MESON OPTIONS...]
build() {
    configure "$@"
    quietly ninja -C "$root/$1"
}

# Puts the Python tools of scripts/requirements.txt on the PATH.
use_python_tools() {
    local venv=$root/build-venv
    if ! cmp -s "$root/scripts/requirements.txt" "$venv/installed"; then
        say "installing the Python tools in build-venv"
        quietly /usr/bin/python3 -m venv "$venv"
        quietly "$venv/bin/pip" install -r "$root/scripts/requirements.txt"
        cp "$root/scripts/requirements.txt" "$venv/installed"
    fi
    PATH=$venv/bin:$PATH
}
