#!/usr/bin/env bash
# Shows a polarization camera's angle of polarization live. Arguments, such as camera-name=auto, go to spisrc.
#   ./run --system launch/live-aolp.sh [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 0 "$@"
exec gst-launch-1.0 "${live_source[@]}" "${@:-instrument=imx250mzr}" ! polardemosaic ! stokesviz view=aolp \
  ! "${display[@]}"
