#!/usr/bin/env bash
# Takes the haze off a scene, from a folder of pictures through a polarizer at angles such as 0,90.
#   ./run launch/dehaze.sh FOLDER ANGLES PICTURE.png
source "$(dirname "$0")/common.bash"
need 3 "$@"
exec gst-launch-1.0 spisrc location="$1" ! stokesfit angles="$2" ! descatter ! videoconvert ! pngenc \
  ! filesink location="$3"
