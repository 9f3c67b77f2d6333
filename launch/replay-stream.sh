#!/usr/bin/env bash
# Turns a recording of record-stream.sh into Stokes cubes in a folder. STAGES=identity takes its cubes as they are.
#   ./run launch/replay-stream.sh FILE.gdp FOLDER
source "$(dirname "$0")/common.bash"
need 2 "$@"
mkdir -p "$2"
exec gst-launch-1.0 filesrc location="$1" blocksize=4194304 ! gdpdepay ! "${stages[@]}" \
  ! cubesink location="$(numbered "$2" hdr)"
