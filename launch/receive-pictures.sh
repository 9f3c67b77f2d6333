#!/usr/bin/env bash
# Shows what send-pictures.sh sends to this address of this machine.
#   ./run launch/receive-pictures.sh ADDRESS PORT
source "$(dirname "$0")/common.bash"
need 2 "$@"
exec gst-launch-1.0 udpsrc address="$1" port="$2" buffer-size=4000000 \
  caps=application/x-rtp,media=video,encoding-name=H264,clock-rate=90000 \
  ! rtpjitterbuffer ! rtph264depay ! avdec_h264 ! "${display[@]}"
