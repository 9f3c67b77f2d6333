#!/usr/bin/env bash
# Draws the curves of some regions live, and writes them as CSV. Further arguments go to spisrc.
#   ./run launch/live-curves.sh CURVES.csv "NAME=X,Y,WIDTH,HEIGHT;..." [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 2 "$@"
exec gst-launch-1.0 "${live_source[@]}" "${@:3}" ! "${stages[@]}" ! stokesprobe location="$1" regions="${2:-;}" \
  ! stokesviz view=spectrum ! "${display[@]}"
