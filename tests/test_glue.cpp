// Buffers, events and queries, as GStreamer expects them of any element.
#include "common/caps.hpp"

#include <set>
#include "common/latency.hpp"
#include "common/mapping.hpp"
#include "process.hpp"
#include "subjects.hpp"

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
    harness.flush();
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

SPI_TEST(metas_and_flags_pass_every_filter) {
  const Ref<GstCaps> clock(gst_caps_from_string("timestamp/x-ptp"));
  for (const auto& subject : filters()) {
    Harness harness(subject.element);
    auto frame = input_for(subject.input, 34, 32);
    for (int number = 0; number < 2 * subject.frames_to_a_result; ++number) {
      frame.stamp = {number, number * 1000, 1000};
      harness.push(frame, 0, [&](GstBuffer* buffer) {
        gst_buffer_add_reference_timestamp_meta(buffer, clock.get(), 500 + number, 7);
        gst_buffer_add_video_region_of_interest_meta(buffer, "part", 1, 2, 3, 4);
        if (number == 0) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_RESYNC);
      });
    }
    for (const int first : {0, subject.frames_to_a_result}) {
      const Ref<GstBuffer> result(gst_harness_try_pull(harness.harness));
      const auto* meta = gst_buffer_get_reference_timestamp_meta(result.get(), clock.get());
      expect(
          meta && meta->timestamp == 500U + first && gst_buffer_get_n_meta(result.get(), meta->parent.info->api) == 1,
          subject.element);
      for (const auto flag : {GST_BUFFER_FLAG_MARKER, GST_BUFFER_FLAG_RESYNC, GST_BUFFER_FLAG_DISCONT}) {
        if (flag != GST_BUFFER_FLAG_DISCONT || first > 0)
          expect((GST_BUFFER_FLAG_IS_SET(result.get(), flag) != 0) == (first == 0),
                 cat(subject.element, " and flag ", flag));
      }
      // A region of interest holds only in a frame of the same size.
      const auto format = frame_in(result.get(), harness.harness->sinkpad).format;
      expect((gst_buffer_get_video_region_of_interest_meta(result.get()) != nullptr) ==
                 (format.width == 34 && format.height == 32),
             subject.element + " and a region of interest");
    }
  }
}

SPI_TEST(a_gap_or_a_corrupted_buffer_becomes_no_measurement) {
  for (const auto& subject : subjects_with_input()) {
    Trial trial(subject);
    const auto frame = input_for(subject.input, 34, 32);
    for (const auto flag : {GST_BUFFER_FLAG_GAP, GST_BUFFER_FLAG_CORRUPTED}) {
      const auto output = trial.feed(frame, 0, [&](GstBuffer* buffer) { GST_BUFFER_FLAG_SET(buffer, flag); });
      // The probe passes such a buffer on, with its flag, and reports nothing of it.
      expect(!trial.refused && output.has_value() == (subject.name() == "stokesprobe") &&
                 trial.said.find("frame=") == std::string::npos,
             subject.element);
      expect_in(trial.said, flag == GST_BUFFER_FLAG_GAP ? "fill a gap" : "corrupted");
    }
    trial.result(frame);
  }
  Harness fit("stokesfit");
  auto view = input_for(Input::mosaic, 8, 8);
  for (view.stamp.number = 0; view.stamp.number < 8; ++view.stamp.number)
    fit.push(view, 0, [&](GstBuffer* buffer) {
      GST_BUFFER_FLAG_SET(buffer, view.stamp.number == 2 ? GST_BUFFER_FLAG_CORRUPTED : 0);
    });
  EXPECT(fit.waiting() == 1 && fit.pull().stamp.number == 1);
}

SPI_TEST(late_frames_are_skipped_unless_something_keeps_them) {
  const auto results_of = [](const std::string& description, Input input) {
    Harness harness(description);
    auto frame = input_for(input, 8, 8);
    for (int number = 0; number < 12; ++number) {
      frame.stamp = {number, number * GST_SECOND, GST_SECOND};
      harness.push(frame);
      // The first frame is reported to have come three and a half seconds late.
      if (number == 0)
        gst_harness_push_upstream_event(harness.harness,
                                        gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 2, 3500 * GST_MSECOND, 0));
    }
    return harness.waiting();
  };
  const auto thinned = results_of("stokesmap", Input::stokes);
  EXPECT(thinned > 1 && thinned < 10);
  EXPECT(results_of("stokesmap qos=false", Input::stokes) == 12);
  EXPECT(results_of("polardemosaic color=mono ! stokesprobe", Input::mosaic) == 12);
  EXPECT(results_of("stokesfit", Input::mosaic) == 3);
  EXPECT(results_of("stokesmap ! tee name=t ! fakesink async=false t. ! identity", Input::stokes) == 12);
}

SPI_TEST(a_slow_display_costs_the_recording_beside_it_no_frame) {
  const auto outcome = run(
      "videotestsrc num-buffers=20 ! video/x-raw,width=16,height=16,framerate=1000/1 ! polardemosaic color=mono ! tee "
      "name=t "
      "! queue ! cubesink location=%d.npy t. ! stokesviz ! identity sleep-time=20000 ! fakesink sync=true qos=true");
  EXPECT(outcome.skipped > 0 && run("cubesrc location=%d.npy").frames.size() == 20);
}

/// Answers the allocation queries that reach a harness with a pool whose rows are padded.
GstPadProbeReturn offer_padded_pool(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer pool) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  if (!caps) return GST_PAD_PROBE_OK;
  GstStructure* config = gst_buffer_pool_get_config(GST_BUFFER_POOL(pool));
  GstVideoAlignment alignment{
      .padding_top = 2, .padding_bottom = 0, .padding_left = 0, .padding_right = 12, .stride_align = {}};
  gst_buffer_pool_config_set_params(config, caps, 1 << 22, 0, 2);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
  gst_buffer_pool_config_set_video_alignment(config, &alignment);
  gst_buffer_pool_set_config(GST_BUFFER_POOL(pool), config);
  gst_query_add_allocation_pool(query, GST_BUFFER_POOL(pool), 1 << 22, 0, 2);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  return GST_PAD_PROBE_HANDLED;
}

SPI_TEST(pictures_are_drawn_in_the_pool_that_downstream_offers) {
  for (const auto& subject : filters()) {
    const auto frame = input_for(subject.input, 35, 33);
    const auto usual = Trial(subject).result(frame);
    if (usual.format.media != Media::video) continue;
    const Ref<GstBufferPool> pool(gst_video_buffer_pool_new());
    Harness harness(subject.element);
    gst_pad_add_probe(harness.harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_padded_pool, pool.get(),
                      nullptr);
    harness.push(frame);
    const Ref<GstBuffer> result(gst_harness_try_pull(harness.harness));
    expect(result->pool == pool.get() && gst_buffer_get_video_meta(result.get())->offset[0] > 0 &&
               identical(frame_in(result.get(), harness.harness->sinkpad), usual),
           subject.element);
  }
}

SPI_TEST(cubes_follow_downstreams_alignment) {
  Harness harness("stokesmap");
  GstAllocationParams params;
  gst_allocation_params_init(&params);
  params.align = 4095;
  params.prefix = 4096;
  gst_harness_set_propose_allocator(harness.harness, nullptr, &params);
  harness.push(small_stokes(9, 9));
  const Ref<GstBuffer> result(gst_harness_pull(harness.harness));
  const GstMemory* memory = gst_buffer_peek_memory(result.get(), 0);
  EXPECT(memory->align == 4095 && memory->offset == 4096);
}

SPI_TEST(a_change_of_notes_alone_resets_nothing) {
  for (const auto& subject : filters()) {
    if (subject.name() == "stokesviz") continue;  // it draws them
    // Each frame is dimmer, so that whatever is held from the first shows in the others.
    const auto last_of = [&](const std::vector<std::string>& later_notes) {
      Harness harness(subject.element);
      std::optional<StoredFrame> last;
      std::set<Ref<GstBufferPool>> pools;
      auto frame = input_for(subject.input, 34, 32);
      for (frame.stamp.number = 0; frame.stamp.number < 3L * subject.frames_to_a_result; ++frame.stamp.number) {
        harness.push(frame);
        frame.format.notes = later_notes;
        if (frame.format.media != Media::video) Eigen::ArrayXf::Map(frame.cube().data, frame.cube().size()) *= 0.8F;
        const Ref<GstBuffer> result(gst_harness_try_pull(harness.harness));
        if (result && result->pool) pools.emplace(GST_BUFFER_POOL(gst_object_ref(result->pool)));
        if (result) last = frame_in(result.get(), harness.harness->sinkpad);
      }
      expect(pools.size() <= 1 && last, subject.element + " has made a new pool");
      return std::move(*last);
    };
    const auto noted = last_of({"poor-fit"});
    expect(identical(noted, last_of({})) && noted.format.has_note("poor-fit") == (noted.format.media != Media::video),
           subject.element);
  }
}

SPI_TEST(a_new_negotiation_reads_no_file_again) {
  write_lenslet_rig();
  run("spisrc instrument=rig.toml num-buffers=1 scene=dark ! cubesink location=dark.tif");
  auto frame = std::move(run("spisrc instrument=rig.toml num-buffers=1").frames.at(0));
  Harness harness(
      "remap instrument=rig.toml dark=dark.tif ! stokesdemod instrument=rig.toml ! stokesviz ! capsfilter "
      "caps=video/x-raw,format=BGRx");
  harness.process(frame);
  std::filesystem::remove("rig.toml");
  std::filesystem::remove("dark.tif");
  gst_harness_push_upstream_event(harness.harness, gst_event_new_reconfigure());
  EXPECT(harness.process(frame).format.pixels == Pixels::bgrx);
  harness.set("capsfilter", "caps", "video/x-raw,format=RGB");
  harness.set("stokesdemod", "method", "fourier");
  EXPECT(harness.process(frame).format.pixels == Pixels::rgb);
}

SPI_TEST(latency_is_the_frames_held_and_the_time_taken) {
  const auto latency_of = [](const char* element, Input input, int side) {
    Harness harness(element);
    gst_harness_set_live(harness.harness, TRUE);
    auto frame = input_for(input, side, side);
    frame.format.rate = {1, 3600};
    const GstClockTime began = gst_util_get_timestamp();
    harness.push(frame);
    return std::pair(gst_harness_query_latency(harness.harness), gst_util_get_timestamp() - began);
  };
  for (const auto& [element, input] : {std::pair("stokesmap", Input::stokes), {"stokesdemod", Input::readings}}) {
    const auto [reported, taken] = latency_of(element, input, 64);
    expect(reported > 0 && reported < 2 * taken + 5 * GST_MSECOND, element);
  }
  EXPECT(latency_of("stokesfit", Input::mosaic, 8).first / (3600 * GST_SECOND) == 3);

  gst::ProcessingTime time;
  EXPECT(time.add(GST_SECOND) && time.reported() >= GST_SECOND && !time.add(GST_SECOND + GST_MSECOND));
  int changes = 0;
  for (int frame = 0; frame < 200; ++frame) changes += time.add((10 + frame % 3) * GST_MSECOND) ? 1 : 0;
  EXPECT(changes == 1 && time.reported() >= 12 * GST_MSECOND && time.reported() < 20 * GST_MSECOND);
}

SPI_TEST(every_element_logs_in_a_category_of_its_own) {
  const auto listed = shell("gst-launch-1.0 --gst-debug-help");
  for (const auto& name : element_names()) expect_in(listed, name + " ");
  const auto log = shell(
      "GST_DEBUG_NO_COLOR=1 GST_DEBUG=polardemosaic:5 gst-launch-1.0 -q spisrc scene=ground-glass num-buffers=1 "
      "! polardemosaic n-threads=3 ! stokesmap ! fakesink");
  for (const char* part :
       {"input: video/x-raw", "output: video/x-stokes", "pattern 90,45,135,0", "frame 0 took", "3 threads"})
    expect_in(log, part);
  EXPECT(log.find("stokesmap") == std::string::npos);
}

SPI_TEST(a_seek_that_changes_only_the_rate_or_the_stop_does_not_rewind) {
  write_lenslet_rig();
  run("spisrc instrument=rig.toml num-buffers=8 ! cubesink location=%d.tif");
  for (const char* source : {"spisrc instrument=rig.toml stop-index=7", "spisrc location=%d.tif"}) {
    for (const bool new_stop : {false, true}) {
      const auto outcome = attempt(source, [&](GstElement* pipeline) {
        gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 100 * GST_MSECOND);
        gst_element_get_state(pipeline, nullptr, nullptr, GST_CLOCK_TIME_NONE);
        EXPECT(gst_element_seek(pipeline, new_stop ? 1 : 2, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_NONE, 0,
                                new_stop ? GST_SEEK_TYPE_SET : GST_SEEK_TYPE_NONE, 300 * GST_MSECOND));
      });
      // Frame 2 was waiting in the sink, and went with the flush.
      expect(outcome.frames.at(0).stamp.number == 3 && outcome.frames.back().stamp.number == (new_stop ? 5 : 7),
             cat(source, " gave ", outcome.frames[0].stamp.number, " to ", outcome.frames.back().stamp.number));
    }
  }
}

SPI_TEST(a_property_that_a_source_ignores_brings_a_warning) {
  write_lenslet_rig();
  const std::string simulator = "spisrc instrument=rig.toml num-buffers=1 ";
  EXPECT(run(simulator + "scene=lines lines=hg polarization=45 seed=1 ! cubesink location=a.tif").warnings.empty());
  EXPECT(run("spisrc location=a.tif loop=false start-index=0 ! remap ! cubesink location=a.hdr").warnings.empty());
  for (const std::string ignored : {"scene=chart", "noise=0.1", "is-live=true", "exposure=10", "width=4"})
    expect_in(run("spisrc location=a.tif " + ignored).warnings, split(ignored, "=")[0] + "= has no effect");
  for (const std::string ignored :
       {"polarization=45", "lines=hg", "distance=30", "gain=1", "loop=true", "pixel-format=Mono8"})
    expect_in(run(simulator + ignored).warnings, split(ignored, "=")[0] + "= has no effect");
  expect_in(run("cubesrc location=a.hdr band-axis=last").warnings, "band-axis= has no effect");
}

}  // namespace
}  // namespace spi::test
