#!/usr/bin/env bash
# Turns the frames from FIRST to LAST of a recording into Stokes cubes in a folder, but for those that are there
# already. FRAMES is a folder of record-frames.sh, or a pattern. Further arguments go to spisrc.
#   ./run launch/process-range.sh FRAMES FOLDER FIRST LAST [PROPERTY=VALUE...]
source "$(dirname "$0")/common.bash"
need 4 "$@"
frames=$1
[[ ! -e $frames/000000.tif && -z $(compgen -G "$(printf %q "$frames")/[0-9][0-9][0-9][0-9][0-9][0-9].tif") ]] ||
  frames=$(numbered "$1" tif)
mkdir -p "$2"
# A header is written last, so a frame without one is unfinished, and what it left may be replaced.
exec gst-launch-1.0 -q spisrc location="$frames" start-index="$3" stop-index="$4" skip-done="$(numbered "$2" hdr)" \
  "${@:5}" ! "${stages[@]}" ! cubesink location="$(numbered "$2" hdr)" overwrite=true
