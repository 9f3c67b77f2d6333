#!/usr/bin/env bash
# Shows a lenslet camera's polarization live. Arguments go to spisrc; without any, the camera is simulated.
#   ./run launch/live-spectropolarimeter.sh [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 0 "$@"
exec gst-launch-1.0 "${live_source[@]}" "$@" ! "${newest[@]}" ! "${stages[@]}" ! stokesviz ! "${display[@]}"
