#!/usr/bin/env bash
# Records sensor frames as TIFF files in a folder, at the camera's rate. Further arguments go to spisrc.
#   ./run launch/record-frames.sh FOLDER [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 1 "$@"
mkdir -p "$1"
# With -e, Ctrl-C first writes the frames that are waiting.
exec gst-launch-1.0 -e spisrc "${@:2}" ! queue max-size-bytes=1000000000 max-size-buffers=0 max-size-time=0 \
  ! cubesink location="$(numbered "$1" tif)"
