#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing from the named lists in packages/.
# Usage: install_packages.sh LIST...
set -eu
cd "$(dirname "$0")/packages"

wanted=$(for list; do grep -v '^#' "$list.txt"; done)
if ! command -v apt-get >/dev/null; then
  echo "No apt-get here; assuming that the equivalents of these are installed:" $wanted >&2
  exit 0
fi

# A package that was renamed counts when its successor provides the old name.
present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
  sed -n 's/^installed //p' | tr ', ' '\n\n')
missing=$(for package in $wanted; do
  printf '%s\n' "$present" | grep -qxF "$package" || echo "$package"
done)
[ -n "$missing" ] || exit 0

echo "Installing" $missing >&2
as_root=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo here. As root, run: apt-get install" $missing >&2
    exit 1
  fi
  as_root=sudo
fi
# One unreachable third-party source should not stop the install.
$as_root apt-get update -qq || true
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
