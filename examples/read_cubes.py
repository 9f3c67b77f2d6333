"""Reads Stokes cubes from a pipeline as NumPy arrays. It needs PyGObject and NumPy.

    python3 read_cubes.py "spisrc num-buffers=3 ! remap ! stokesdemod"
"""
import sys
from collections.abc import Iterator

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def read_cubes(source: str) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Each frame's number, and its cube as [component, band, y, x]. NaN is unknown."""
    Gst.init([])
    pipeline = Gst.parse_launch(f"{source} ! appsink name=out caps=video/x-stokes sync=false max-buffers=2")
    sink = pipeline.get_by_name("out")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            sample = sink.emit("try-pull-sample", 100 * Gst.MSECOND)
            ended = sample is None and sink.get_property("eos")
            if failure := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                raise RuntimeError(failure.parse_error()[0].message)
            if ended:
                return
            if sample is not None:
                caps, buffer = sample.get_caps(), sample.get_buffer()
                shape = [caps.get_structure(0).get_int(key)[1] for key in ("components", "bands", "height", "width")]
                yield buffer.offset, np.frombuffer(buffer.extract_dup(0, buffer.get_size()), "<f4").reshape(shape)
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    for number, cube in read_cubes(sys.argv[1] if len(sys.argv) > 1 else "spisrc num-buffers=3 ! remap ! stokesdemod"):
        print(f"frame {number}: {cube.shape}, mean S0 {np.nanmean(cube[0], dtype=float):.6g}")
