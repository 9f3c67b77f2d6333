name: gst-spi
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - meson
  - ninja
  - pkg-config
  # One minor version for all of GStreamer: unpinned, the solver mixes 1.18 with 1.28.
  - gstreamer=1.28
  - gst-plugins-base=1.28
  - gst-plugins-good=1.28
  - gst-plugins-bad=1.28
  - gst-plugins-ugly=1.28
  - gst-libav=1.28
  - glib
  - libtorch=2.10=cpu*
  - libopencv=4.13=headless*
  - libhwy
  - eigen
  - liblapack
  - pango
  - libtiff
  - tomlplusplus
  - cli11
  - nlohmann_json
  - fonts-conda-forge
  # For the Python example and launch/spread-parallel.sh.
  - numpy
  - pygobject
  - parallel
  # pkg-config wants these headers' packages for GLib, cairo and pango.
  - expat
  - zlib
  - liblzma-devel
  - xorg-xorgproto
