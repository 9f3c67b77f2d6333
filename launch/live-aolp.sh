#!/usr/bin/env bash
# Shows a polarization camera's angle of polarization live. Arguments go to spisrc.
#   ./run --system launch/live-aolp.sh camera-name=auto
exec gst-launch-1.0 spisrc is-live=true "${@:-instrument=imx250mzr}" ! polardemosaic ! stokesviz view=aolp \
  ! videoconvert ! "${SINK:-autovideosink}" sync=false
