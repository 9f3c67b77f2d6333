// Caps that negotiate, and wrong links that are explained.
#include <opencv2/imgcodecs.hpp>

#include "common/caps.hpp"
#include "process.hpp"
#include "subjects.hpp"

namespace spi::test {
namespace {

using gst::Ref;

SPI_TEST(sizes_and_rates_negotiate_from_downstream) {
  const std::string source = "videotestsrc pattern=white num-buffers=4 ! ";
  for (const char* stages :
       {"polardemosaic ! video/x-stokes", "polardemosaic method=superpixel ! video/x-stokes",
        "stokesfit ! video/x-stokes", "polardemosaic ! queue ! stokesprobe ! stokesmap ! video/x-spectral",
        "polardemosaic ! stokesviz view=dolp legend=false ! video/x-raw", "stokesfit ! descatter ! video/x-raw"}) {
    const auto format = run(cat(source, stages, ",width=64,height=50,framerate=7/2")).frames.at(0).format;
    expect(format.width == 64 && format.height == 50 && format.rate == Rate{7, 2}, stages);
  }
  // An odd pixel is dropped, and I420 gains a line.
  const std::string odd = source + "video/x-raw,width=33,height=21 ! polardemosaic ";
  run(odd + "method=superpixel ! video/x-stokes,width=16,height=10");
  run(odd + "! stokesviz view=s0 legend=false ! video/x-raw,format=I420,width=34,height=22 ! fakesink");
}

SPI_TEST(negotiation_never_has_a_mosaic_scaled_unnoticed) {
  const std::string scalable =
      "videotestsrc pattern=white num-buffers=1 ! video/x-raw,width=64,height=48 ! videoscale ! polardemosaic ! ";
  // As a window answers: its own size first, and then any.
  const auto shown = run(
      scalable + "stokesviz view=dolp legend=false ! capsfilter caps=\"video/x-raw,width=100,height=90;video/x-raw\"");
  EXPECT(shown.frames.at(0).format.width == 64);
  expect_refusal(scalable + "video/x-stokes,width=32,height=24", "scaled from 64x48");
}

SPI_TEST(caps_answers_are_honest) {
  for (const auto& subject : subjects()) {
    const Ref<GstElement> element(
        GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(subject.name().c_str(), nullptr))));
    for (const char* name : {"sink", "src"}) {
      const Ref<GstPad> pad(gst_element_get_static_pad(element.get(), name));
      if (!pad) continue;
      const Ref<GstCaps> answer(gst_pad_query_caps(pad.get(), nullptr));
      expect(!gst_caps_is_empty(answer.get()) &&
                 gst_caps_is_subset(answer.get(), Ref<GstCaps>(gst_pad_get_pad_template_caps(pad.get())).get()),
             cat(subject.element, ": ", name));
    }
  }
  for (const auto& subject : subjects_with_input()) {
    Trial trial(subject);
    const auto frame = input_for(subject.input, 34, 32);
    trial.result(frame);
    GstPad* feeding = trial.harness.harness->srcpad;
    expect(gst_pad_peer_query_accept_caps(feeding, gst::caps_of(frame.format).get()), subject.element);
    for (const char* wrong : {"audio/x-raw", "image/png", "video/x-raw,format=NV12,width=4,height=4,framerate=1/1"}) {
      const Ref<GstCaps> caps(gst_caps_from_string(wrong));
      expect(!gst_pad_peer_query_accept_caps(feeding, caps.get()) &&
                 gst_caps_is_empty(Ref<GstCaps>(gst_pad_peer_query_caps(feeding, caps.get())).get()),
             cat(subject.element, " takes ", wrong));
    }
    // Asking is no mistake.
    expect(trial.harness.said().empty(), subject.element);
    trial.result(frame);
  }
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

SPI_TEST(a_missing_step_is_named_behind_any_stock_element) {
  write_lenslet_rig();
  cv::imwrite("color.png", cv::Mat(8, 8, CV_8UC3, cv::Scalar(1, 2, 3)));
  run("spisrc instrument=rig.toml num-buffers=1 ! remap ! tee name=t ! queue ! cubesink location=bands.hdr t. ! queue "
      "! gdppay "
      "! filesink location=bands.gdp");
  const std::array<const char*, 3> mistakes[] = {
      {"videotestsrc num-buffers=1", "stokesdemod", "Put remap before it"},
      {"videotestsrc num-buffers=1 ! video/x-raw,format=NV12", "polardemosaic", "NV12 pictures"},
      {"cubesrc location=bands.hdr", "stokesmap", "stokesdemod or dipsp"},
      {"filesrc location=bands.gdp ! gdpdepay", "stokesmap", "stokesdemod or dipsp"},
      {"filesrc location=color.png ! pngdec", "polardemosaic", "RGB color pictures"},
      {"filesrc location=color.png ! decodebin", "stokesviz", "Put polardemosaic before it"},
      {"videotestsrc num-buffers=1 ! pngenc", "cubesink location=a.png", "pngdec"},
      {"videotestsrc num-buffers=1 ! polardemosaic", "remap", "take this element out"},
      {"videotestsrc num-buffers=1 ! polardemosaic", "videoconvert ! fakesink", "stokesviz"},
      {"videotestsrc num-buffers=1 ! video/x-raw,width=32 ! polardemosaic", "video/x-stokes,width=64", "Loosen"}};
  for (const auto& [source, rest, advice] : mistakes) {
    for (const char* between : {" ! ", " ! queue ! ", " ! identity ! ", " ! tee ! queue ! "})
      expect_refusal(cat(source, between, rest), advice);
  }
}

SPI_TEST(an_error_from_before_the_main_loop_still_ends_it) {
  // As gst-launch-1.0 does it, with the error made to come first.
  g_autoptr(GMainLoop) loop = g_main_loop_new(nullptr, FALSE);
  const Ref<GstElement> pipeline(gst_parse_launch("videotestsrc ! remap ! fakesink", nullptr));
  const Ref<GstBus> bus(gst_element_get_bus(pipeline.get()));
  gst_bus_set_sync_handler(
      bus.get(),
      [](GstBus*, GstMessage* message, gpointer running) {
        if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) g_main_loop_quit(static_cast<GMainLoop*>(running));
        return GST_BUS_PASS;
      },
      loop, nullptr);
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  // Ours, and then the source's.
  for (int error = 0; error < 2; ++error)
    gst_message_unref(gst_bus_timed_pop_filtered(bus.get(), GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR));
  g_main_loop_run(loop);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

}  // namespace
}  // namespace spi::test
