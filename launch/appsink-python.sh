#!/usr/bin/env bash
# Runs examples/read_cubes.py on a pipeline that gives Stokes cubes, with the Python that belongs to this GStreamer.
#   ./run launch/appsink-python.sh "spisrc num-buffers=3 ! remap ! stokesdemod"
source "$(dirname "$0")/common.bash"
need 1 "$@"
exec "$(dirname "$(command -v gst-launch-1.0)")/python3" "$(dirname "$0")/../examples/read_cubes.py" "$1"
