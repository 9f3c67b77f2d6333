#!/usr/bin/env bash
# The whole lenslet chain on a speckled scene, to a picture. Further arguments go to spisrc.
#   ./run launch/despeckle-and-reconstruct.sh PICTURE.png [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 1 "$@"
exec gst-launch-1.0 spisrc speckle=0.3 num-buffers=1 "${@:2}" ! remap ! despeckle ! dipsp ! stokesviz ! videoconvert \
  ! pngenc ! filesink location="$1"
