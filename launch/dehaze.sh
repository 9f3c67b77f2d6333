#!/usr/bin/env bash
# Takes the haze off a scene, from a folder of pictures through a polarizer at these angles.
#   ./run launch/dehaze.sh views/ 0,90 clear.png
exec gst-launch-1.0 spisrc location="${1:?Usage: dehaze.sh FOLDER ANGLES PICTURE.png}" ! stokesfit angles="${2:?}" \
  ! descatter ! videoconvert ! pngenc ! filesink location="${3:?}"
