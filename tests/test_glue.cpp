#include "common/caps.hpp"
#include "common/mapping.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

using gst::Ref;

StoredFrame small_stokes(int width, int height) {
  return cube_of(width, height, 4, 2, [](int plane, int x, int y) { return plane < 2 ? 1 + x + y : 0.25; });
}

SPI_TEST(stamps_pass_through_flushes_and_restarts) {
  Harness harness("stokesmap");
  for (const int side : {33, 2, 7, 33}) {
    auto frame = small_stokes(side + 1, side);
    frame.stamp = {side + 5, side * 1000, 77};
    EXPECT(harness.process(frame).stamp == frame.stamp);
    gst_harness_push_event(harness.harness, gst_event_new_flush_start());
    gst_harness_push_event(harness.harness, gst_event_new_flush_stop(TRUE));
    if (side != 7) continue;
    gst_element_set_state(harness.harness->element, GST_STATE_READY);
    gst_element_set_state(harness.harness->element, GST_STATE_PLAYING);
    gst_harness_push_event(harness.harness, gst_event_new_stream_start("again"));
  }
}

SPI_TEST(buffers_come_from_a_pool) {
  Harness harness("stokesmap");
  const auto memory_of_next = [&] {
    harness.push(small_stokes(9, 9));
    const Ref<GstBuffer> buffer(gst_harness_pull(harness.harness));
    EXPECT(buffer->pool != nullptr);
    return gst_buffer_peek_memory(buffer.get(), 0);
  };
  const auto* first = memory_of_next();
  EXPECT(memory_of_next() == first);
}

SPI_TEST(typed_caps_may_hold_integers_and_wrong_ones_are_named) {
  const std::string start = "video/x-spectral,format=F32LE,width=1,height=1,framerate=0/1,bands=2";
  const auto read = [&](const char* fields) {
    return gst::format_of(Ref<GstCaps>(gst_caps_from_string((start + fields).c_str())).get());
  };
  EXPECT(read(",wavelengths=<600,500>").wavelengths == std::vector{600.0, 500.0});
  expect_in(error_from([&] { read(",wavelengths=<600>"); }), "2 bands but 1 wavelengths");
  expect_in(error_from([&] { read(",fwhm=<a,b>"); }), "fwhm");
  Harness harness("stokesviz");
  gst_harness_set_src_caps_str(harness.harness, start.c_str());
  EXPECT(gst_harness_push(harness.harness, gst_buffer_new_allocate(nullptr, 5, nullptr)) == GST_FLOW_ERROR);
  expect_in(harness.said(), "5 bytes, but its caps describe 8");
}

SPI_TEST(frames_of_stock_sources_are_counted) {
  write_file("frames.raw", std::string(3UL * 16, 'a'), false);
  const auto counted = run("filesrc location=frames.raw ! rawvideoparse format=gray8 width=4 height=4 ! polardemosaic");
  EXPECT(counted.frames.size() == 3 && counted.frames[2].stamp.number == 2);
}

SPI_TEST(a_missing_step_is_named) {
  write_lenslet_rig();
  const std::string source = "spisrc instrument=rig.toml num-buffers=1 ! ";
  expect_refusal(source + "stokesdemod", "Put remap before it");
  expect_refusal(source + "stokesviz", "polardemosaic");
  expect_refusal(source + "remap ! stokesmap", "stokesdemod or dipsp");
  expect_refusal(source + "remap ! videoconvert ! pngenc ! fakesink", "stokesviz");
  expect_refusal(source + "remap ! x264enc ! fakesink", "stokesviz");
  expect_refusal(source + "cubesink location=a.hdr", "put remap or polardemosaic");
  expect_refusal(source + "remap ! cubesink location=a.png", "put stokesviz");
  expect_refusal(source + "remap ! remap", "take this element out");
  expect_refusal(source + "remap ! stokesviz ! video/x-raw,width=31", "videoscale");
  expect_refusal("videotestsrc num-buffers=1 ! jpegenc ! polardemosaic", "lossy");
}

}  // namespace
}  // namespace spi::test
