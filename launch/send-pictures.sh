#!/usr/bin/env bash
# Sends the overview as H.264 over RTP, to receive-pictures.sh or any player. Further arguments go to spisrc.
#   ./run launch/send-pictures.sh HOST PORT [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 2 "$@"
exec gst-launch-1.0 "${live_source[@]}" "${@:3}" ! "${stages[@]}" ! stokesviz ! videoconvert \
  ! x264enc tune=zerolatency speed-preset=ultrafast bitrate=8000 key-int-max=10 ! rtph264pay config-interval=-1 \
  ! udpsink host="$1" port="$2" sync=false
