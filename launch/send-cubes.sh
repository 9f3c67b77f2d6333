#!/usr/bin/env bash
# Sends spectral cubes over TCP to receive-cubes.sh, which must be listening. Further arguments go to spisrc.
#   ./run launch/send-cubes.sh HOST PORT [PROPERTY=VALUE...]
STAGES=${STAGES:-remap}
source "$(dirname "$0")/common.bash"
need 2 "$@"
exec gst-launch-1.0 -e spisrc "${@:3}" ! "${stages[@]}" ! queue ! gdppay ! tcpclientsink host="$1" port="$2" sync=false
