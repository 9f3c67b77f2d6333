#!/usr/bin/env bash
# Shows the target behind a scatterer, with a model of that rig. Further arguments go to spisrc.
#   ./run launch/see-through.sh rig.safetensors location=new/%03d.png
#   ./run launch/see-through.sh builtin scene=ground-glass framerate=2/1
model=${1:?Usage: see-through.sh MODEL PROPERTY=VALUE...}
exec gst-launch-1.0 spisrc is-live=true "${@:2}" ! polardemosaic ! despeckle model="$model" ! tsmpn model="$model" \
  ! videoconvert ! "${SINK:-autovideosink}" sync=false
