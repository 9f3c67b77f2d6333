#!/usr/bin/env bash
# Shows a lenslet camera's polarization live. Arguments go to spisrc; without any, the camera is simulated.
#   ./run launch/live-spectropolarimeter.sh camera-name=auto instrument=rig.toml
exec gst-launch-1.0 spisrc is-live=true "$@" ! queue leaky=downstream max-size-buffers=1 ! remap ! stokesdemod \
  ! stokesviz ! videoconvert ! "${SINK:-autovideosink}" sync=false
