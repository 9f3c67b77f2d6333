#!/usr/bin/env bash
# Turns a polarization camera's raw frame into the degree of linear polarization, as floats.
#   ./run launch/mosaic-to-dolp.sh frame.png dolp.tif
exec gst-launch-1.0 spisrc location="${1:?Usage: mosaic-to-dolp.sh FRAME DOLP.tif}" ! polardemosaic \
  ! stokesmap quantity=dolp ! cubesink location="${2:?}"
