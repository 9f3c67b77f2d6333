#!/usr/bin/env bash
# Turns raw frames into Stokes cubes, as in: raw/%03d.png rig.toml scene-%05d.hdr
#   ./run launch/frames-to-cubes.sh FRAMES INSTRUMENT CUBES
source "$(dirname "$0")/common.bash"
need 3 "$@"
exec gst-launch-1.0 spisrc location="$1" instrument="$2" ! "${stages[@]}" ! cubesink location="$3"
