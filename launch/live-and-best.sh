#!/usr/bin/env bash
# Shows stokesdemod live in one window, and in another dipsp on the newest frame that it has had time for. Arguments go
# to spisrc.
#   ./run launch/live-and-best.sh [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 0 "$@"
exec gst-launch-1.0 "${live_source[@]}" "$@" ! "${newest[@]}" ! remap ! tee name=bands \
  bands. ! "${newest[@]}" ! stokesdemod ! stokesviz ! "${display[@]}" \
  bands. ! "${newest[@]}" ! dipsp ! stokesviz ! "${display[@]}"
