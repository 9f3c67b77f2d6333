#!/usr/bin/env bash
# Listens on this address of this machine for send-cubes.sh, and reconstructs its cubes into a folder. The link is
# neither encrypted nor authenticated: keep it to a trusted network, or tunnel it through ssh.
#   ./run launch/receive-cubes.sh ADDRESS PORT FOLDER
STAGES=${STAGES:-stokesdemod}
source "$(dirname "$0")/common.bash"
need 3 "$@"
mkdir -p "$3"
exec gst-launch-1.0 tcpserversrc host="$1" port="$2" ! gdpdepay ! queue ! "${stages[@]}" \
  ! cubesink location="$(numbered "$3" hdr)"
