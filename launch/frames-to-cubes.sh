#!/usr/bin/env bash
# Turns a lenslet camera's raw frames into Stokes cubes.
#   ./run launch/frames-to-cubes.sh raw/%03d.png rig.toml scene-%05d.hdr
exec gst-launch-1.0 spisrc location="${1:?Usage: frames-to-cubes.sh FRAMES INSTRUMENT CUBES}" instrument="${2:?}" \
  ! remap ! stokesdemod ! cubesink location="${3:?}"
