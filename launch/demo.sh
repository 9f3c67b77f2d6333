#!/usr/bin/env bash
# Leaves short videos and pictures of simulated cameras in a folder, by default ./demo.
set -euo pipefail
mkdir -p "${1:-demo}"
cd "${1:-demo}"

gst-launch-1.0 -q spisrc num-buffers=40 ! remap ! stokesdemod ! stokesviz ! videoconvert \
  ! x264enc speed-preset=veryfast ! mp4mux ! filesink location=spectropolarimeter.mp4
gst-launch-1.0 -q spisrc num-buffers=1 ! remap ! stokesdemod ! stokesviz ! videoconvert ! pngenc \
  ! filesink location=spectropolarimeter.png
gst-launch-1.0 -q spisrc instrument=imx250myr num-buffers=1 ! polardemosaic ! stokesviz ! videoconvert ! pngenc \
  ! filesink location=polarization-camera.png
# What the camera sees through ground glass, beside what the network makes of it.
gst-launch-1.0 -q spisrc scene=ground-glass shapes=letters framerate=2/1 num-buffers=12 ! tee name=raw \
  raw. ! queue ! videoconvert ! video/x-raw,format=I420 ! both. \
  raw. ! queue ! polardemosaic ! despeckle ! tsmpn ! videoconvert ! video/x-raw,format=I420 ! both. \
  compositor name=both sink_1::xpos=256 ! video/x-raw,format=I420 ! x264enc tune=zerolatency ! mp4mux \
  ! filesink location=ground-glass.mp4

echo "Made from simulated cameras:"
printf "  %s\n" "$PWD"/{spectropolarimeter.mp4,spectropolarimeter.png,polarization-camera.png,ground-glass.mp4}
