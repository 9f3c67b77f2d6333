#!/usr/bin/env bash
# Records sensor frames in one file, at the camera's rate. Further arguments go to spisrc; after a !, further elements
# make it a recording of cubes.
#   ./run launch/record-stream.sh FILE.gdp [PROPERTY=VALUE...] [! remap ! stokesdemod]
source "$(dirname "$0")/common.bash"
need 1 "$@"
keep "$1"
exec gst-launch-1.0 -e spisrc "${@:2}" ! queue max-size-bytes=1000000000 max-size-buffers=0 max-size-time=0 \
  ! gdppay ! filesink location="$1" buffer-mode=unbuffered
