#!/usr/bin/env bash
# Records dipsp's reconstruction as H.264. Further arguments go to spisrc. With -e, Ctrl-C finishes the file.
#   ./run launch/record-video.sh scene.mp4 num-buffers=3
exec gst-launch-1.0 -e spisrc "${@:2}" ! remap ! dipsp ! stokesviz ! videoconvert ! x264enc ! mp4mux \
  ! filesink location="${1:?Usage: record-video.sh VIDEO.mp4 [PROPERTY=VALUE...]}"
