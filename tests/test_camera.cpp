// Only Aravis's in-process camera is ever opened: looking for others would broadcast on the network.
#include "sensor/camera/aravis.hpp"
#include "sensor/camera/frame_counter.hpp"
#include "support.hpp"

namespace spi::test {
namespace {

const std::string fake = "spisrc camera-name=auto interfaces=fake ";

/// Describes the fake camera's registers as a polarization camera that can flip, and starts with gamma on.
void use_polarization_camera() {
  std::string nodes;
  const auto add_register = [&](const char* name, const char* address) {
    nodes += cat("<IntReg Name='", name, "'><Address>", address,
                 "</Address><Length>4</Length><AccessMode>RW</AccessMode><pPort>Device</pPort><Sign>Unsigned</"
                 "Sign><Endianess>BigEndian</Endianess></IntReg>");
  };
  for (const auto& [name, address] :
       {std::pair("SensorWidth", "0x11c"), std::pair("SensorHeight", "0x118"), std::pair("Width", "0x100"),
        std::pair("Height", "0x104"), std::pair("OffsetX", "0x130"), std::pair("OffsetY", "0x134"),
        std::pair("Format", "0x128")}) {
    add_register(name, address);
  }
  for (const auto& [name, value] : {std::pair("ReverseX", 0), std::pair("ReverseY", 0), std::pair("LUTEnable", 1)}) {
    nodes += cat("<Boolean Name='", name, "'><pValue>", name, "Value</pValue></Boolean><Integer Name='", name,
                 "Value'><Value>", value, "</Value></Integer>");
  }
  nodes += "<Enumeration Name='PixelFormat'>";
  for (const auto& [name, value] : {std::pair("Mono8", 0x01080001), std::pair("PolarizedAolp_Mono8", 0x01080008),
                                    std::pair("PolarizeMono8", 0x01080009)}) {
    nodes += cat("<EnumEntry Name='", name, "'><Value>", value, "</Value></EnumEntry>");
  }
  write_file("camera.xml",
             "<?xml version='1.0'?><RegisterDescription>" + nodes +
                 "<pValue>Format</pValue></Enumeration><Port Name='Device'/></RegisterDescription>",
             false);
  arv_set_fake_camera_genicam_filename("camera.xml");
}

SPI_TEST(a_camera_gives_numbered_timed_frames_that_stay_intact) {
  const auto held = run(fake +
                        "pixel-format=Mono8 width=64 height=48 offset-x=1 framerate=100/1 exposure=5000 gain=0 "
                        "num-buffers=24 ! queue min-threshold-buffers=20");
  EXPECT(held.frames.size() == 24);
  const auto& format = held.frames[0].format;
  EXPECT(format.width == 64 && format.levels.bit_depth == 8 && format.pattern == "45,90,0,135" &&
         format.rate == Rate{100, 1});
  // The fake camera's ramp moves with every frame, so a reused buffer would show as a repeat.
  for (int index = 1; index < 24; ++index) {
    EXPECT(held.frames[index].stamp.time > held.frames[index - 1].stamp.time &&
           held.frames[index].stamp.number > held.frames[index - 1].stamp.number);
    for (int earlier = index - 8; earlier >= 0; earlier -= 8)
      EXPECT(!identical(held.frames[index], held.frames[earlier]));
  }
}

SPI_TEST(a_rate_that_the_camera_cannot_give_is_reported) {
  const auto small = fake + "pixel-format=Mono8 width=16 height=16 exposure=100 num-buffers=1 framerate=";
  expect_in(run(small + "5000/1").warnings, "not 5000");
  EXPECT(run(small + "50/1").warnings.empty());
}

SPI_TEST(camera_mistakes_say_what_there_is) {
  expect_refusal("spisrc camera-name=Lucid-1 interfaces=fake", "Found on fake: Fake_1");
  expect_refusal(fake + "pixel-format=Mono12p", "It offers");
  expect_refusal(fake + "features=PixelFormat=RGB8", "computed in the camera");
  expect_refusal(fake + "features=BinningHorizontal=2", "BinningHorizontal");
  expect_refusal(fake + "features=Nonsense=1", "Nonsense");
  expect_refusal(fake + "width=2048 offset-x=2", "does not fit");
}

SPI_TEST(a_camera_is_set_to_its_raw_mosaic_and_flips_keep_the_pattern_right) {
  use_polarization_camera();
  const auto camera = find_camera("auto", "fake");
  CameraOptions options;
  options.features = "ReverseX=true";
  const auto flipped = set_up(camera.get(), options, {}, {});
  EXPECT(flipped.pixel_format.polarized && flipped.format.notes.empty() &&
         !arv_camera_get_boolean(camera.get(), "LUTEnable", nullptr));
  // The first row reads 45° and 90° from the right, and a mirror shows 45° as 135°.
  EXPECT(flipped.format.pattern == "135,90,0,45");
  options.features = "ReverseY=true";
  options.offset_y = 1;
  EXPECT(set_up(camera.get(), options, {}, {}).format.pattern == "45,90,0,135");
}

SPI_TEST(frames_that_a_slow_pipeline_misses_are_counted) {
  const auto slow =
      run(fake + "pixel-format=Mono8 width=16 height=16 framerate=200/1 num-buffers=14 ! identity sleep-time=60000");
  EXPECT(slow.frames.back().stamp.number > 14);
  expect_in(slow.warnings, "being lost");
  expect_in(slow.messages.back(), cat("dropped=(gint64)", slow.frames.back().stamp.number - 13));
}

SPI_TEST(frame_numbers_follow_ids_across_a_wrap_and_incomplete_frames) {
  FrameCounter counter(0);
  EXPECT(counter.number_of(65533, 0, 0) == 0 && counter.number_of(65535, 0, 0) == 2 && counter.number_of(1, 0, 0) == 3);
  counter.count_incomplete();
  EXPECT(counter.number_of(3, 0, 0) == 5 && counter.losses().dropped == 1 && counter.losses().incomplete == 1);
}

SPI_TEST(a_silent_camera_can_be_stopped_and_an_unplugged_one_is_an_error) {
  for (const bool unplugged : {false, true}) {
    auto camera = find_camera("auto", "fake");
    ArvDevice* device = arv_camera_get_device(camera.get());
    auto setup = set_up(camera.get(), {}, {}, {});
    setup.format.width += 2;  // so that no frame counts as whole
    std::stop_source stop;
    const auto on_loss = [&](const Losses&) {
      if (unplugged) {
        g_signal_emit_by_name(device, "control-lost");
      } else {
        stop.request_stop();
      }
    };
    const auto stream = stream_from(std::move(camera), setup, {{}, on_loss, {}});
    try {
      expect_in(error_from([&] { stream->next({stop.get_token()}); }), "unplugged");
      EXPECT(unplugged);
    } catch (const Cancelled&) {
      EXPECT(!unplugged);
    }
  }
}

}  // namespace
}  // namespace spi::test
