#!/bin/sh
# Installs the Debian or Ubuntu packages that `make setup` needs and this machine lacks.
python=${1:-python3}
needed=
command -v g++ >/dev/null || needed="$needed g++"
"$python" -c 'import ensurepip' 2>/dev/null || needed="$needed python3-venv"
headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
[ -f "$headers/Python.h" ] || needed="$needed python3-dev"

# Only the simulator and the Open3D baseline use these, so set-up goes on without them.
wanted=
for pair in usb-1.0:libusb-1.0-0 GL:libgl1 EGL:libegl1 EGL_mesa:libegl-mesa0; do
  "$python" -c 'import ctypes.util, sys; sys.exit(not ctypes.util.find_library(sys.argv[1]))' \
    "${pair%:*}" || wanted="$wanted ${pair#*:}"
done
case $wanted in *mesa*) wanted="$wanted libgl1-mesa-dri" ;; esac
[ -z "$needed$wanted" ] && exit 0

[ "$(id -u)" = 0 ] || sudo=sudo
echo "Installing$needed$wanted"
# shellcheck disable=SC2086
$sudo apt-get update -qq && $sudo apt-get install -y -qq $needed $wanted >/dev/null && exit 0
if [ -n "$needed" ]; then
  echo "Install$needed, then run make again." >&2
  exit 1
fi
echo "Without$wanted, everything works but the simulator and the Open3D baseline." >&2
