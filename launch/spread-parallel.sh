#!/usr/bin/env bash
# Runs process-range.sh on frames 0 to LAST, CHUNK at a time, under GNU parallel. Further arguments go to parallel, such
# as "--sshloginfile hosts --workdir ." for machines that share these folders. A rerun does only the missing frames.
#   ./run launch/spread-parallel.sh FRAMES FOLDER LAST CHUNK [OPTION...]
source "$(dirname "$0")/common.bash"
need 4 "$@"
# One job to a machine, since each uses all its cores.
for ((first = 0; first <= 10#$3; first += 10#$4 > 0 ? 10#$4 : 1)); do
  printf '%s\0' "$1" "$2" "$first" "$((first + 10#$4 - 1 < 10#$3 ? first + 10#$4 - 1 : 10#$3))"
done | parallel --null --max-args 4 --jobs 1 --env STAGES "${@:5}" --quote "$(readlink -f "$(dirname "$0")")/process-range.sh"
