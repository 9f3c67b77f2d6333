#!/usr/bin/env bash
# Shows recorded cubes at the pace at which they were taken. Further arguments go to stokesviz.
#   ./run launch/replay-cubes.sh CUBES [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 1 "$@"
exec gst-launch-1.0 cubesrc location="$1" ! stokesviz "${@:2}" ! identity sync=true ! "${display[@]}"
