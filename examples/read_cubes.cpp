// Reads Stokes cubes from a pipeline, and prints each one's size and mean S0. It needs only GStreamer:
//   g++ -std=c++20 read_cubes.cpp -o read_cubes $(pkg-config --cflags --libs gstreamer-app-1.0)
//   ./read_cubes "spisrc num-buffers=3 ! remap ! stokesdemod"
#include <gst/app/gstappsink.h>

#include <cmath>
#include <iostream>
#include <span>
#include <string>

namespace {

void print(GstSample* sample) {
  int components = 0;
  int bands = 0;
  int height = 0;
  int width = 0;
  gst_structure_get(gst_caps_get_structure(gst_sample_get_caps(sample), 0), "components", G_TYPE_INT, &components,
                    "bands", G_TYPE_INT, &bands, "height", G_TYPE_INT, &height, "width", G_TYPE_INT, &width, nullptr);
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  GstMapInfo memory;
  if (!gst_buffer_map(buffer, &memory, GST_MAP_READ)) return;
  // Floats as [component][band][y][x], so S0 comes first. NaN is unknown.
  const std::span s0(reinterpret_cast<const float*>(memory.data), std::size_t{1} * bands * height * width);
  double sum = 0;
  double count = 0;
  for (const float value : s0) {
    sum += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  gst_buffer_unmap(buffer, &memory);
  std::cout << "frame " << GST_BUFFER_OFFSET(buffer) << ": (" << components << ", " << bands << ", " << height << ", "
            << width << "), mean S0 " << sum / count << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  const std::string source = argc > 1 ? argv[1] : "spisrc num-buffers=3 ! remap ! stokesdemod";
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline =
      gst_parse_launch((source + " ! appsink name=out caps=video/x-stokes sync=false max-buffers=2").c_str(), &error);
  if (!error) {
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    while (!error) {
      g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 100 * GST_MSECOND);
      const bool ended = !sample && gst_app_sink_is_eos(GST_APP_SINK(sink));
      if (sample) print(sample);
      if (g_autoptr(GstMessage) failure = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR))
        gst_message_parse_error(failure, &error, nullptr);
      if (ended) break;
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
  if (error) std::cerr << error->message << '\n';
  return error ? 1 : 0;
}
