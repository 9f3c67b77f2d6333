#!/usr/bin/env bash
# Builds the Debian package from a clone of the last commit, deletes the sources, unpacks it under another prefix, and
# runs both papers' pipelines with the stock gst-launch-1.0.  ./run package [--test] [FOLDER] also runs the tests in
# that build, and leaves the package in the folder.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset GST_PLUGIN_PATH GST_PLUGIN_PATH_1_0
PATH=/usr/bin:/bin

if [[ ${1:-} == --test ]]; then
  export DEB_BUILD_PROFILES=pkg.gst-spi.tests
  shift
fi

git clone --quiet "file://$root" "$work/sources"
(cd "$work/sources" && dpkg-buildpackage --build=binary --no-sign)
rm -rf "$work/sources"
if (($#)); then mkdir -p "$1" && cp "$work"/*.deb "$1"; fi

cd "$work"
dpkg-deb --extract gstreamer1.0-spi_*.deb unpacked
mv unpacked/usr "any prefix"
plugins=("$work/any prefix"/lib/*/gstreamer-1.0)
export PATH=$work/any\ prefix/bin:$PATH GST_PLUGIN_PATH=${plugins[0]} GST_REGISTRY_1_0=$work/registry.bin

gst-launch-1.0 -q spisrc speckle=0.3 num-buffers=1 ! remap ! despeckle ! dipsp max-iterations=20 ! stokesviz \
  ! cubesink location=dipsp.png
gst-launch-1.0 -q spisrc scene=ground-glass num-buffers=4 training-location=shots ! polardemosaic ! despeckle ! tsmpn \
  ! cubesink location=tsmpn%d.png
gst-spi design mini-orrisp >/dev/null
gst-spi train shots --steps 1 --output rig.safetensors >/dev/null
"any prefix/share/gst-spi/launch/record-frames.sh" raw num-buffers=1 >/dev/null
[[ -s dipsp.png && -s tsmpn3.png && -s rig.safetensors && -s raw/000000.tif ]]
echo "install: the package works without its sources"
