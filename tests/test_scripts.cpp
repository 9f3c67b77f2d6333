#include <opencv2/imgcodecs.hpp>

#include "io/sequence.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

/// The command that runs a script of launch/, in place of its shell.
std::string script(const std::string& name, const std::string& arguments, const std::string& settings = "") {
  return cat("SINK=fakesink ", settings, " exec '", (source_root / "launch" / name).string(), "' ", arguments);
}

int count_files(const Path& folder, const std::string& extension) {
  std::error_code ignored;
  return static_cast<int>(std::count_if(std::filesystem::directory_iterator(folder, ignored), {},
                                        [&](const auto& entry) { return entry.path().extension() == extension; }));
}

void expect_same(const std::string& first, const std::string& second, std::size_t count) {
  const auto [one, other] = std::pair(run(first), run(second));
  expect(one.frames.size() == count && other.frames.size() == count,
         cat(second, " gave ", other.frames.size(), " frames"));
  for (std::size_t index = 0; index < count; ++index) {
    const auto& frame = one.frames[index];
    expect(identical(frame, other.frames[index]) && frame.stamp == other.frames[index].stamp &&
               frame.format == other.frames[index].format,
           cat(second, " differs in frame ", index));
  }
}

/// One that was free on the loopback address a moment ago.
int free_port() {
  g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, nullptr);
  g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  g_socket_bind(socket, any, FALSE, nullptr);
  g_autoptr(GSocketAddress) taken = g_socket_get_local_address(socket, nullptr);
  return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(taken));
}

/// Pictures must reach each of these pads, and then it must end on Ctrl-C.
void expect_pictures(const std::string& command, const std::vector<std::string>& sinks = {"fakesink0:sink"}) {
  const Process process("GST_DEBUG_NO_COLOR=1 GST_DEBUG=GST_SCHEDULING:5 " + command);
  for (const auto& sink : sinks) process.wait_for_output(cat("<", sink, "> calling chainfunction"));
  expect(process.stop() == 0, command);
}

SPI_TEST(every_script_is_tested_here) {
  const auto own = read_text(source_root / "tests/test_scripts.cpp");
  for (const auto& file : list_files((source_root / "launch").string(), std::array<std::string_view, 1>{".sh"}))
    expect_in(own, cat('"', file.path.filename().string(), '"'));
  expect_in(shell(script("record-frames.sh", ""), 2), "FOLDER [PROPERTY=VALUE...]");
}

SPI_TEST(scripts_turn_files_into_files) {
  write_lenslet_rig();
  shell("mkdir raw views");
  run("spisrc instrument=rig.toml num-buffers=2 ! cubesink location=raw/%03d.png");
  run("spisrc instrument=rig.toml num-buffers=1 ! remap ! cubesink location=vendor.hdr");
  for (const int angle : {0, 90}) cv::imwrite(cat("views/", angle, ".png"), cv::Mat(24, 32, CV_8U, 150 - angle));
  // Each script with its arguments, and the file that it must leave.
  const std::array<std::string, 3> jobs[] = {
      {"frames-to-cubes.sh", "raw/%03d.png rig.toml scene-%05d.hdr", "scene-00001.img"},
      {"cube-to-picture.sh", "vendor.hdr rig.toml scene.png", "scene.png"},
      {"mosaic-to-dolp.sh", "views/0.png dolp.tif", "dolp.tif"},
      {"dehaze.sh", "views 0,90 clear.png", "clear.png"},
      {"live-curves.sh", "curves.csv 'a=1,1,4,4;b=9,9,4,4' instrument=rig.toml num-buffers=2", "curves.csv"}};
  for (const auto& [name, arguments, made] : jobs) {
    shell(script(name, arguments));
    expect(std::filesystem::exists(made), made);
  }
}

SPI_TEST(scripts_show_live_pictures) {
  write_lenslet_rig();
  run("spisrc instrument=rig.toml num-buffers=1 ! remap ! cubesink location=bands.hdr");
  expect_pictures(script("live-spectropolarimeter.sh", "instrument=rig.toml"));
  expect_pictures(script("live-aolp.sh", ""));
  expect_pictures(script("beside-video.sh", "instrument=rig.toml"), {"both:sink_1", "fakesink0:sink"});
  expect_in(shell(script("replay-cubes.sh", "bands.hdr")), "Got EOS");
}

SPI_TEST(network_scripts_run) {
  need_networks();
  write_lenslet_rig();
  expect_pictures(script("live-and-best.sh", "instrument=rig.toml framerate=2/1"),
                  {"fakesink0:sink", "fakesink1:sink"});
  expect_pictures(script("see-through.sh", "builtin scene=ground-glass"));
  shell(script("despeckle-and-reconstruct.sh", "whole.png instrument=rig.toml"));
  shell(script("demo.sh", "demo"));
  EXPECT(std::filesystem::exists("whole.png") && std::filesystem::exists("demo/spectropolarimeter.mp4"));
}

SPI_TEST(recorded_frames_reprocess_to_the_same_result) {
  write_lenslet_rig();
  const std::string camera =
      "instrument=rig.toml bit-depth=12 black-level=60 start-index=5 framerate=7/1 num-buffers=3";
  shell(script("record-frames.sh", "'50% raw' " + camera));
  shell(script("record-stream.sh", "raw.gdp " + camera));
  shell("mkdir png");
  run("spisrc " + camera + " ! cubesink location=png/%d.png");
  for (const std::string replay :
       {"spisrc location=\"50% raw\"", "spisrc location=png/%d.png", "filesrc location=raw.gdp ! gdpdepay"})
    expect_same("spisrc " + camera, replay, 3);
  shell(script("replay-stream.sh", "raw.gdp cubes"));
  expect_same("spisrc " + camera + " ! remap ! stokesdemod", "cubesrc location=cubes", 3);
  expect_in(shell(script("record-stream.sh", "raw.gdp " + camera), 1), "exists already");
}

SPI_TEST(recorded_cubes_replay_bit_for_bit_with_their_assumptions) {
  write_lenslet_rig();
  write_file("one.toml", bench::plates_text(one_plate), false);
  const std::string source =
      "instrument=rig.toml num-buffers=2 ! remap instrument=one.toml ! stokesdemod ! stokesprobe regions=1,2,3,4";
  shell(script("record-stream.sh", "cubes.gdp " + source));
  shell(script("replay-stream.sh", "cubes.gdp cubes", "STAGES=identity"));
  for (const std::string replay : {"filesrc location=cubes.gdp ! gdpdepay", "cubesrc location=cubes"})
    expect_same("spisrc " + source, replay, 2);
  EXPECT(run("cubesrc location=cubes").frames[1].format.has_note("assumed least-polarized"));
}

SPI_TEST(stopping_a_recording_in_any_way_leaves_its_finished_frames) {
  write_lenslet_rig();
  for (const int signal : {SIGINT, SIGKILL}) {
    const auto folder = cat("raw", signal);
    const Process frames(script("preview-and-record.sh", folder + " instrument=rig.toml framerate=100/1"));
    const Process stream(script("record-stream.sh", folder + ".gdp instrument=rig.toml is-live=true"));
    std::error_code ignored;
    wait_until(
        [&] {
          return count_files(folder, ".tif") > 3 && exists(Path(folder + ".gdp")) &&
                 file_size(Path(folder + ".gdp"), ignored) > 2000000;
        },
        "frames");
    EXPECT(frames.stop(signal) == (signal == SIGINT ? 0 : -1) && stream.stop(signal) == (signal == SIGINT ? 0 : -1));
    EXPECT(std::ssize(run(cat("spisrc location=", folder, " ! remap")).frames) == count_files(folder, ".tif"));
    EXPECT(run(cat("filesrc location=", folder, ".gdp ! gdpdepay ! remap")).frames.size() >= 4);
  }
}

SPI_TEST(videos_last_as_long_as_their_frames_however_slow_those_were) {
  write_lenslet_rig();
  const auto probe = [](const std::string& name, const char* entries) {
    return shell(cat("ffprobe -v error -of csv=p=0 -show_entries ", entries, " ", name));
  };
  for (const std::string name : {"a.mp4", "a.mkv"}) {
    shell(script("record-video.sh", name + " instrument=rig.toml num-buffers=4 framerate=50/1",
                 "STAGES='remap ! stokesdemod ! identity sleep-time=200000'"));
    EXPECT_NEAR(parse_number(probe(name, "format=duration")).value_or(0), 0.08, 0.003);
    expect_in(probe(name, "stream=codec_name,pix_fmt"), "h264,yuv420p");
    EXPECT(shell(cat("ffmpeg -nostdin -v error -i ", name, " -f null -")).empty());
    // A camera of which only a frame a minute could be kept.
    run("spisrc instrument=rig.toml num-buffers=1 ! cubesink overwrite=true location=whole.png");
    shell("for n in 0 1200 2400; do cp whole.png sparse$n.png; done");
    shell(script("record-video.sh", "sparse" + name + " location=sparse%d.png instrument=rig.toml",
                 "STAGES='remap ! stokesdemod'"));
    EXPECT_NEAR(parse_number(probe("sparse" + name, "format=duration")).value_or(0), 120.05, 0.06);
  }
}

SPI_TEST(pictures_cross_rtp_and_cubes_cross_tcp) {
  write_lenslet_rig();
  const auto address = cat("127.0.0.1 ", free_port());
  {
    const Process sender(script("send-pictures.sh", address + " instrument=rig.toml num-buffers=1200"));
    expect_pictures(script("receive-pictures.sh", address));
  }
  const Process receiver(script("receive-cubes.sh", address + " cubes"));
  wait_until(
      [&] { return Process(script("send-cubes.sh", address + " instrument=rig.toml num-buffers=3")).wait() == 0; },
      "the receiver");
  EXPECT(receiver.wait() == 0);
  expect_same("spisrc instrument=rig.toml num-buffers=3 ! remap ! stokesdemod", "cubesrc location=cubes", 3);
}

SPI_TEST(appsink_examples_read_the_cubes_and_report_errors) {
  write_lenslet_rig();
  for (const std::string name : {"appsink-cpp.sh", "appsink-python.sh"}) {
    expect_in(
        shell(script(name, "'spisrc instrument=rig.toml scene=white noise=0 num-buffers=2 ! remap ! stokesdemod'")),
        "frame 1: (4, 64, 48, 48), mean S0 ");
    expect_in(shell(script(name, "'cubesrc location=absent.hdr'"), 1), "absent.hdr does not exist");
  }
}

SPI_TEST(spread_jobs_do_each_missing_frame_once) {
  write_lenslet_rig();
  shell(script("record-frames.sh", "'my raw' instrument=rig.toml num-buffers=7"));
  shell("rm 'my raw'/00000[23].*");  // dropped frames, and with them one job's whole share
  shell(script("process-range.sh", "'my raw' 'my cubes' 4 4"));
  const auto written = [] { return last_write_time(Path("my cubes/000004.img")); };
  const auto before = written();
  write_file("my cubes/000005.img", "left by a job that was killed", false);
  shell(script("spread-parallel.sh", "'my raw' 'my cubes' 6 2"));
  EXPECT(count_files("my cubes", ".hdr") == 5);
  shell("rm 'my cubes/000006.hdr'");
  for (const int task : {0, 1, 2})
    shell(script("spread-slurm.sh", cat("'", (source_root / "launch").string(), "' 'my raw' 'my cubes' 4"),
                 cat("SLURM_ARRAY_TASK_ID=", task)));
  const auto cubes = run("cubesrc location=\"my cubes\"").frames;
  EXPECT(cubes.size() == 5 && cubes[4].stamp == Stamp{6, 300000000, 50000000} && written() == before);
}

}  // namespace
}  // namespace spi::test
