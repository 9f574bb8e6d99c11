#!/bin/sh
# Installs Chromium for the page's tests, which skip without it.
for name in chromium chromium-browser google-chrome; do
  command -v $name >/dev/null && exit 0
done
[ "$(id -u)" = 0 ] || sudo=sudo
echo "Installing chromium"
$sudo apt-get update -qq && $sudo apt-get install -y -qq --no-install-recommends chromium >/dev/null ||
  echo "Without Chromium, the page's tests are skipped." >&2
