#!/usr/bin/env bash
# Demodulates an imaging spectrometer's cube, and draws the overview.
#   ./run launch/cube-to-picture.sh vendor.hdr rig.toml scene.png
exec gst-launch-1.0 cubesrc location="${1:?Usage: cube-to-picture.sh CUBE INSTRUMENT PICTURE.png}" \
  ! stokesdemod instrument="${2:?}" ! stokesviz ! videoconvert ! pngenc ! filesink location="${3:?}"
