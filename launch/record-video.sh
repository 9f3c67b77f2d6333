#!/usr/bin/env bash
# Records dipsp's reconstruction as H.264, in MP4 or Matroska. Further arguments go to spisrc; STAGES replaces
# "remap ! dipsp". Ctrl-C finishes the frame in hand, and the file.
#   ./run launch/record-video.sh VIDEO.mp4|VIDEO.mkv [PROPERTY=VALUE...]
STAGES=${STAGES:-remap ! dipsp}
source "$(dirname "$0")/common.bash"
need 1 "$@"
keep "$1"
muxer=mp4mux
[[ ${1,,} != *.mkv ]] || muxer=matroskamux
# Frames in their own order, so that gaps in a live stream cannot disturb the duration.
exec gst-launch-1.0 -e spisrc "${@:2}" ! "${stages[@]}" ! stokesviz ! videoconvert ! x264enc bframes=0 pass=qual \
  speed-preset=veryfast bitrate=50000 ! "$muxer" ! filesink location="$1"
