#!/usr/bin/env bash
# Leaves a short video and some pictures of simulated cameras in a folder, by default ./demo.
set -euo pipefail
mkdir -p "${1:-demo}"
cd "${1:-demo}"

gst-launch-1.0 -q spisrc num-buffers=40 ! remap ! stokesdemod ! stokesviz ! videoconvert \
  ! x264enc speed-preset=veryfast ! mp4mux ! filesink location=spectropolarimeter.mp4
gst-launch-1.0 -q spisrc num-buffers=1 ! remap ! stokesdemod ! stokesviz ! videoconvert ! pngenc \
  ! filesink location=spectropolarimeter.png
gst-launch-1.0 -q spisrc instrument=imx250myr num-buffers=1 ! polardemosaic ! stokesviz ! videoconvert ! pngenc \
  ! filesink location=polarization-camera.png

echo "Made from simulated cameras:"
printf "  %s\n" "$PWD"/{spectropolarimeter.mp4,spectropolarimeter.png,polarization-camera.png}
