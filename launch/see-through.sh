#!/usr/bin/env bash
# Shows the target behind a scatterer, with a model of that rig, or with "builtin scene=ground-glass framerate=2/1".
# Further arguments go to spisrc.
#   ./run launch/see-through.sh MODEL [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 1 "$@"
exec gst-launch-1.0 "${live_source[@]}" "${@:2}" ! polardemosaic ! despeckle model="$1" ! tsmpn model="$1" \
  ! "${display[@]}"
