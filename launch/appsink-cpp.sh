#!/usr/bin/env bash
# Builds examples/read_cubes.cpp as any program of yours would be built, and runs it on a pipeline that gives Stokes
# cubes.
#   ./run launch/appsink-cpp.sh "spisrc num-buffers=3 ! remap ! stokesdemod"
source "$(dirname "$0")/common.bash"
need 1 "$@"
program=$(mktemp)
trap 'rm -f "$program"' EXIT
read -ra flags <<<"$(pkg-config --cflags --libs gstreamer-app-1.0)"
g++ -std=c++20 "$(dirname "$0")/../examples/read_cubes.cpp" -o "$program" "${flags[@]}" \
  -Wl,-rpath,"$(pkg-config --variable=libdir gstreamer-1.0)"
"$program" "$1"
