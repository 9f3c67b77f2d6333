# What the scripts share. Source it; it is no command.
set -euo pipefail

# Usage: need COUNT "$@". With fewer arguments, or --help, prints the script's opening comment and exits.
need() {
  local status=2
  [[ ${2:-} != -h && ${2:-} != --help ]] || status=0
  (($# <= $1 || status == 0)) || return 0
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
  exit "$status"
}

# filesink replaces a file without asking, and a recording often cannot be made again.
keep() {
  [[ -e $1 || -L $1 ]] || return 0
  echo "$1 exists already. Choose another name, or delete it." >&2
  exit 1
}

# The pattern of the numbered files in a folder. A percent sign in the folder's name stays one.
numbered() { echo "${1//%/%%}/%06d.$2"; }

# The start of a live pipeline. Files that location= names among the script's arguments have no live mode.
live_source=(spisrc)
[[ " $*" == *" location="* ]] || live_source+=(is-live=true)

# A video sink, or the one that SINK names.
# shellcheck disable=SC2034
display=(videoconvert ! "${SINK:-autovideosink}" sync=false async=false)

# Lets a slow branch skip to the newest frame.
# shellcheck disable=SC2034
newest=(queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0)

# The steps from sensor frames to Stokes cubes. STAGES replaces them, as in STAGES="polardemosaic dark=dark".
# shellcheck disable=SC2034
read -ra stages <<<"${STAGES:-remap ! stokesdemod}"
