#!/bin/sh
# Installs redis-server if it is missing: from conda-forge, Homebrew or Debian, whichever is at hand.
set -eu
has() { command -v "$1" > /dev/null; }
has redis-server && exit 0

for conda in micromamba mamba conda; do
    if has $conda; then
        exec $conda create --yes --quiet --prefix "$PWD/.tools/redis" \
            --override-channels --channel conda-forge redis-server
    fi
done
if has brew; then
    exec brew install redis
elif has apt-get; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    exec $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq redis-server
fi
echo "The tests need redis-server 7.0 or later. Install it, and run them again." >&2
exit 1
