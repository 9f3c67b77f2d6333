#!/usr/bin/env bash
# Trains the built-in models again, on simulated data only:  ./run data/models/remake.sh
set -euo pipefail
models=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

gst-spi train --preset speckle --minutes "${1:-3}" --output "$work/speckle.safetensors"
gst-launch-1.0 -q spisrc scene=ground-glass num-buffers=600 seed=1000 training-location="$work/ground-glass" ! fakesink
gst-spi train "$work/ground-glass" --minutes "${1:-3}" --output "$work/ground-glass.safetensors"

cp "$work"/*.safetensors "$models"
touch "$models/../../lib/meson.build" # so that the next build embeds them
