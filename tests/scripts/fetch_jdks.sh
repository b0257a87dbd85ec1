#!/bin/sh
# Usage: fetch_jdks.sh VERSION...
# Fetches those JDKs from conda-forge into the tests' cache. A failure is only reported: the tests name
# the JDKs that they lack, and GCATLAS_REQUIRE_JDKS makes that an error.
set -eu

cache="${XDG_CACHE_HOME:-$HOME/.cache}/gcatlas-tests/jdks"

for version in "$@"; do
    prefix="$cache/$version"
    # conda writes the package's record last, so an interrupted fetch has none.
    if ls "$prefix"/conda-meta/openjdk-*.json >/dev/null 2>&1; then
        continue
    fi
    if ! command -v micromamba >/dev/null; then
        echo "Not fetching JDK $version: micromamba is not installed."
        continue
    fi
    echo "Fetching JDK $version from conda-forge into $prefix"
    rm -rf "$prefix"
    if ! micromamba create -q -y --no-deps -p "$prefix" -c conda-forge "openjdk=$version"; then
        echo "Could not fetch JDK $version." >&2
        rm -rf "$prefix"
    fi
done
