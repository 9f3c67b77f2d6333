#!/usr/bin/env bash
# Shows the angle of polarization beside ordinary video. VIDEO names its source, such as v4l2src; by default it is a
# test pattern. Arguments go to spisrc.
#   ./run launch/beside-video.sh [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 0 "$@"
read -ra video <<<"${VIDEO:-videotestsrc is-live=true}"
half=(videoconvert ! videoscale ! "video/x-raw,width=640,height=640,pixel-aspect-ratio=1/1" ! queue)
# The first frame takes longest, and the compositor must wait for it.
exec gst-launch-1.0 compositor name=both background=black latency=500000000 sink_1::xpos=640 ! "${display[@]}" \
  "${video[@]}" ! "${half[@]}" ! both.sink_0 \
  "${live_source[@]}" "$@" ! "${stages[@]}" ! stokesviz view=aolp ! "${half[@]}" ! both.sink_1
