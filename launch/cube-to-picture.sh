#!/usr/bin/env bash
# Demodulates an imaging spectrometer's cube, and draws the overview.
#   ./run launch/cube-to-picture.sh CUBE INSTRUMENT PICTURE.png
source "$(dirname "$0")/common.bash"
need 3 "$@"
exec gst-launch-1.0 cubesrc location="$1" ! stokesdemod instrument="$2" ! stokesviz ! videoconvert ! pngenc \
  ! filesink location="$3"
