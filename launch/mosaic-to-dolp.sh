#!/usr/bin/env bash
# Turns a polarization camera's raw frame into the degree of linear polarization, as floats.
#   ./run launch/mosaic-to-dolp.sh FRAME DOLP.tif
source "$(dirname "$0")/common.bash"
need 2 "$@"
exec gst-launch-1.0 spisrc location="$1" ! polardemosaic ! stokesmap quantity=dolp ! cubesink location="$2"
