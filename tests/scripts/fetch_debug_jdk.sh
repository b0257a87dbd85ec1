#!/bin/sh
# Unpacks Debian's OpenJDK 17 with its debug symbols into the test cache, and prints that directory.
# Nothing is installed. In it, `home` is the JDK, `libjvm.debug` the debug file of its libjvm.so,
# and `root/usr/lib/debug` a debug directory.
set -eu

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gcatlas-tests
result=$cache/debian-17

unpack() {
    work=$(mktemp -d "$result.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"

    # A debug file describes one build, so all three packages must have the same version.
    version=$(apt-cache policy openjdk-17-dbg | sed -n 's/^ *Candidate: \([0-9].*\)/\1/p')
    if [ -z "$version" ]; then
        echo "apt knows no openjdk-17-dbg here; on Debian 12, run apt-get update" >&2
        exit 1
    fi
    echo "Downloading Debian's OpenJDK $version and its debug symbols (350 MB) into $result" >&2
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "openjdk-17-dbg=$version" \
        "openjdk-17-jre-headless=$version" "openjdk-17-jdk-headless=$version" >&2
    dpkg-deb --extract openjdk-17-jre-headless_*.deb root
    dpkg-deb --fsys-tarfile openjdk-17-jdk-headless_*.deb | tar -x -C root --exclude='*.jmod'

    home=root/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)
    id=$(readelf --notes "$home/lib/server/libjvm.so" | sed -n 's/^ *Build ID: \(..\)/\1\//p')
    dpkg-deb --fsys-tarfile openjdk-17-dbg_*.deb | tar -x -C root "./usr/lib/debug/.build-id/$id.debug"
    rm ./*.deb

    # The JDK's configuration files are links into /etc: point them at the unpacked copies.
    find root -type l -lname '/etc/java-17-openjdk/*' | while read -r link; do
        ln -sfr "root$(readlink "$link")" "$link"
    done
    ln -s "$home" home
    ln -s "root/usr/lib/debug/.build-id/$id.debug" libjvm.debug
    mv -T "$work" "$result"
}

mkdir -p "$cache"
exec 9>"$result.lock"
flock 9
[ -d "$result" ] || unpack
echo "$result"
