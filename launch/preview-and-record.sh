#!/usr/bin/env bash
# Records every sensor frame in a folder, and shows the newest one's polarization. Further arguments go to spisrc.
#   ./run launch/preview-and-record.sh FOLDER [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 1 "$@"
mkdir -p "$1"
exec gst-launch-1.0 -e "${live_source[@]}" "${@:2}" ! tee name=frames \
  frames. ! queue max-size-bytes=1000000000 max-size-buffers=0 max-size-time=0 \
  ! cubesink location="$(numbered "$1" tif)" \
  frames. ! "${newest[@]}" ! "${stages[@]}" ! stokesviz ! "${display[@]}"
