#!/usr/bin/env bash
# Runs tests under a sanitizer, on Debian's stack.  ./run sanitize glue|address|thread [NAME...]
#   glue: AddressSanitizer, with its leak check, and UndefinedBehaviorSanitizer, on the glue's tests.
#   address: the same on all tests.
#   thread: ThreadSanitizer on the glue's tests.
# For the glue, the build has neither LibTorch nor Aravis.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/..")
kind=${1:?Usage: ./run sanitize glue|address|thread [NAME...]}
build=$root/build/$kind

options=("-Db_sanitize=address,undefined" "-Dcpp_args=-g1 -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
[[ $kind != thread ]] || options=(-Db_sanitize=thread -Dcpp_args=-g1)
# Left out are the suites that repeat at full size what others check, which would take an hour, and those that run the
# examples or GStreamer's leaks tracer, which cannot have a sanitizer's runtime.
suites=(--no-suite docs --no-suite scripts --no-suite processes)
if [[ $kind != address ]]; then
  options+=(-Dtorch=disabled -Daravis=disabled)
  suites=(--suite contract --suite error_bars --suite glue --suite links --suite provenance --suite released_files)
fi
[[ -e $build/build.ninja ]] || meson setup "$build" "$root" -Doptimization=1 -Db_lundef=false -Dtests=enabled "${options[@]}"
ninja -C "$build" -j "$(nproc)" all tests/spi-tests

# Stock programs load our plugins too, so they need the sanitizer's runtime first.
preload=$(c++ -print-file-name=libasan.so):$(c++ -print-file-name=libstdc++.so)
if [[ $kind == thread ]]; then
  ninja -C "$build" tests/libglib-annotations.so
  preload=$(c++ -print-file-name=libtsan.so):$build/tests/libglib-annotations.so
  # OpenMP's runtime is as opaque to it as GLib's.
  export OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1
  
fi
mkdir -p "$build/wrapped"
for program in gst-launch-1.0 gst-inspect-1.0; do
  printf '#!/bin/sh\nLD_PRELOAD=%q exec %q "$@"\n' "$preload" "$(command -v "$program")" >"$build/wrapped/$program"
  chmod +x "$build/wrapped/$program"
done

export PATH=$build/wrapped:$build/tools:$PATH GST_PLUGIN_PATH_1_0=$build/plugins GST_REGISTRY_1_0=$build/registry.bin
export GST_REGISTRY_FORK=no G_SLICE=always-malloc SPI_SANITIZED=1
reports=$build/reports
export ASAN_OPTIONS=allocator_may_return_null=1:log_path=$reports/address UBSAN_OPTIONS=print_stacktrace=1
ASAN_OPTIONS+=:intercept_tls_get_addr=0 # it misreads glibc's records of plugins' thread-local data, and crashes
export LSAN_OPTIONS=suppressions=$root/tests/leaks.supp:print_suppressions=0:exitcode=0
export TSAN_OPTIONS=suppressions=$root/tests/threads.supp:log_path=$reports/thread:exitcode=0
TSAN_OPTIONS+=:report_mutex_bugs=0 # it sees only half of the calls that GLib's recursive locks make
mkdir -p "$reports"
gst-inspect-1.0 stokesviz &>/dev/null || true # scanning the stock plugins is no test of ours
rm -f "$reports"/*

status=0
[[ $kind != thread ]] || suites+=(--wrapper "env LD_PRELOAD=$preload")
meson test -C "$build" --no-rebuild --print-errorlogs "${suites[@]}" "${@:2}" || status=$?
# GLib abandons its tables of quarks as they fill, with no stack by which to suppress them.
# For whole stacks of a leak, add fast_unwind_on_malloc=0 to ASAN_OPTIONS above.
quarks=': (16384 byte.s. leaked in 1|49152 byte.s. leaked in 2) allocation'
if grep -rE 'SUMMARY|runtime error|fatal error' "$reports" | grep -vE "$quarks"; then status=1; fi
exit "$status"
