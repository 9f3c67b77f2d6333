// Parsers against damaged files, input past the limits, and awkward names and locales.
#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <random>

#include "common/caps.hpp"
#include "cube/region.hpp"
#include "io/image_file.hpp"
#include "io/sequence.hpp"
#include "optics/lines.hpp"
#include "optics/state.hpp"
#include "process.hpp"
#include "rigs.hpp"
#include "sensor/pixel_format.hpp"
#include "spectrometer/frame_remapper.hpp"
#if SPI_NETWORKS
#include "scatter/tsmpn/model.hpp"
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace spi::test {
namespace {

/// Cuts, repeats, flips, and swaps numbers for ones that programs trip over.
std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr std::array tokens{"0",     "-1",     "1",   "2",   "4",   "65536", "2147483648", "9223372036854775807",
                              "1e308", "1e-320", "nan", "inf", "0.5", "",      "{",          "}",
                              "[",     "]",      "\"",  "=",   ",",   ";",     "\n",         "%",
                              "\xff",  "[]",     "null"};
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = 1 + random() % 12;
    const auto number = std::min(bytes.find_first_of("0123456789", at), bytes.size());
    const auto lot = random() % 10;
    if (lot < 4) bytes.replace(number, bytes.find_first_not_of("0123456789.", number) - number, tokens[random() % 13]);
    if (lot == 4) bytes.insert(at, tokens[random() % tokens.size()]);
    if (lot == 5) bytes.erase(at, length);
    if (lot == 6) bytes.insert(random() % bytes.size(), bytes.substr(at, 4 * length));
    if (lot == 7) bytes[at] = static_cast<char>(random());
    if (lot == 8) bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    if (lot == 9) bytes.resize(at);
  }
  return bytes;
}

/// `parse` must take `sound`, and take or refuse whatever is made of it. SPI_FUZZ_ROUNDS asks for a longer run.
void fuzz(const std::string& sound, const std::function<void(const std::string&)>& parse) {
  const char* asked = g_getenv("SPI_FUZZ_ROUNDS");
  std::mt19937 random(g_str_hash(sound.c_str()));
  parse(sound);
  for (int round = 0; round < parse_number(asked ? asked : "").value_or(400); ++round) {
    const auto bytes = mutated(sound, random);
    try {
      error_from([&] { parse(bytes); });
    } catch (const std::exception& error) {
      expect(false, cat(error.what(), " from: ", adopt(g_strescape(bytes.substr(0, 1000).c_str(), nullptr))));
    }
  }
}

void fuzz_file(const Path& path, const std::function<void()>& read) {
  const std::string sound(MappedFile(path).bytes());
  const auto write = [&](const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; };
  fuzz(sound, [&](const std::string& bytes) { write(bytes), read(); });
  write(sound);
}

bool is_small(const Format& format) { return 1.0 * format.width * format.height * format.planes() < 1e6; }

void read_if_small(const Path& path) {
  const auto file = open_cube(path);
  if (is_small(file.format)) file.read(StoredFrame(file.format).cube());
  gst::caps_of(file.format);
}

SPI_TEST(damaged_cube_and_frame_files_are_read_or_refused) {
  auto cube = cube_of(3, 2, 4, 2, [](int plane, int, int) { return plane; });
  cube.format.wavelengths = cube.format.fwhm = cube.format.white = {500, 600};
  cube.format.unseen = {{0, 0, 0, 1}};
  cube.stamp = {3, 4, 5};
  for (const std::string name : {"a.hdr", "b.npy", "c.tif"}) {
    write_frame(name, cube, false);
    fuzz_file(name, [&] { read_if_small(name); });
  }
  fuzz_file("b.json", [] { read_if_small("b.npy"); });
  write_file("d.csv", "Spectra\r\nwavelength (nm);\"a;b\";c\r\n400,5;1;2e3\r\n500;;4\r\nend", false);
  fuzz_file("d.csv", [] { read_if_small("d.csv"); });
  auto frame = gray_frame(5, 4, [](int x, int) { return x; });
  frame.format.levels = {12, 3, 4000};
  frame.format.notes = {"simulated"};
  cv::imwrite("g.pgm", cv::Mat(4, 5, CV_16U, 7));
  for (const std::string name : {"e.tif", "f.png", "g.pgm"}) {
    if (name != "g.pgm") write_frame(name, frame, false);
    const auto read = [&] {
      if (const auto pending = open_image(name); is_small(pending.format))
        scale_of(StoredFrame(pending), pending.format.levels);
    };
    fuzz_file(name, read);
    if (name == "e.tif") fuzz_file("e.json", read);
  }
}

SPI_TEST(damaged_instruments_are_used_or_refused) {
  const std::string start =
      "[sensor]\nwidth = 40\nheight = 30\nbit_depth = 16\nblack_level = 2\n[bands]\nfirst_nm = 500\nlast_nm = "
      "700\ncount = 9\n";
  for (const auto& text : {start +
                               "[lenslets]\nrows = 3\ncolumns = 3\npitch_px = 10.5\ntilt_deg = 18.4\ncenter_px = "
                               "[19.5, 14]\n[filter]\nfirst_row_nm = 450\nlast_row_nm = 750\n"
                               "fwhm_fraction = 0.03\nslant_px = 1\n" +
                               bench::plates_text(two_plates),
                           start + "[spectrograph]\nfirst_column_nm = 450\nbetween_nm = [590]\nlast_column_nm = "
                                   "750\nfwhm_nm = [2, 3]\nsmile_px = 2\n[modulator]\nrows = [[480, 0.5, 0.1, 0, 0], "
                                   "[560, 0.5, 0, 0.2, 0], [640, 0.5, 0, 0, 0.3], [720, 0.5, 0.4, 0, "
                                   "0]]\n[mosaic]\npattern = \"90,45,135,0\"\ncolor = \"rggb+1+0\""}) {
    const auto frame = gray_frame(40, 30, [](int x, int y) { return x * y; });
    fuzz(text, [&](const std::string& bytes) {
      const auto instrument = load_instrument("", bytes);
      EXPECT(parse_instrument(text_of(instrument)) == instrument);
      const FrameRemapper remapper(frame.format, instrument, {}, {}, {});
      if (is_small(remapper.output())) remapper.remap(frame, StoredFrame(remapper.output()).cube());
      if (instrument.modulator) instrument.modulator->measurement_matrix(Spectrometer(instrument).bands);
    });
  }
}

/// GStreamer's own parser objects aloud to some texts, and leaks what it had read of them.
gst::Ref<GstCaps> quietly_parsed(const std::string& text) {
#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler unwatched;
#endif
  const auto handler = g_log_set_handler(
      "GStreamer", G_LOG_LEVEL_MASK, [](const char*, GLogLevelFlags, const char*, gpointer) {}, nullptr);
  gst::Ref<GstCaps> caps(gst_caps_from_string(text.c_str()));
  g_log_remove_handler("GStreamer", handler);
  return caps;
}

SPI_TEST(mistyped_properties_and_caps_are_read_or_refused) {
  fuzz("sky=1,2,3,4; 5,6,7,8", [](const std::string& text) {
    for (const auto& [name, box] : parse_regions(text, 20, 20))
      EXPECT(box.x >= 0 && box.y >= 0 && box.x + box.width <= 20 && box.y + box.height <= 20);
  });
  fuzz("1,0.5,-0.25,0", [](const std::string& text) { EXPECT(parse_state(text).tail(3).norm() < 1.001); });
  fuzz("hg,532,550/10", parse_lines);
  fuzz("PolarizeMono12Packed", PixelFormat::require);
  fuzz("90,45,135,0", [](const std::string& text) { MosaicPattern::parse(text, "rggb+1+0"); });
  fuzz("a/100%% b%05d.hdr",
       [](const std::string& text) { EXPECT(NamePattern(text).name_of(123).string().size() < text.size() + 100); });
  fuzz(
      "video/x-stokes,format=F32LE,width=4,height=3,bands=2,components=4,framerate=20/"
      "1,wavelengths=<500,600.5>,spi-unseen=<0,0,0,1>",
      [](const std::string& text) {
        const auto caps = quietly_parsed(text);
        if (caps && gst_caps_get_size(caps.get()) == 1) gst::format_of(caps.get());
      });
}

SPI_TEST(damaged_models_are_read_or_refused) {
  need_networks();
#if SPI_NETWORKS
  Model model;
  model.weights["a.kernel"] = at::ones({2, 1});
  model.grain = at::ones({3, 3, 1, 1});
  fuzz(model.archive().bytes(), [](std::string bytes) {
    // So that most edits reach beyond the check of the header's length.
    if (const std::uint64_t length = bytes.size() - 8 - 44; bytes.size() > 60) std::memcpy(bytes.data(), &length, 8);
    Model::from(Archive::parse(bytes, "model"), "model");
  });
#endif
}

SPI_TEST(input_past_the_limits_is_refused_in_little_memory) {
  for (const auto& [name, size] : {std::pair("wide", "samples = 70000\nlines = 1\nbands = 1"),
                                   {"deep", "samples = 1\nlines = 1\nbands = 20000"},
                                   {"vast", "samples = 9000\nlines = 9000\nbands = 9000"}}) {
    write_file(cat(name, ".hdr"), cat("ENVI\n", size, "\ndata type = 1\ninterleave = bsq"), false);
    write_file(cat(name, ".img"), std::string(70000, 'a'), false);
  }
  std::vector<std::uint8_t> png;
  cv::imencode(".png", cv::Mat(1, 1, CV_8U, 1), png);
  png[18] = png[22] = 100;  // 25,601 pixels a side
  write_file("bomb.png", {reinterpret_cast<const char*>(png.data()), png.size()}, false);
  write_file("vast.toml", "[sensor]\nwidth = 60000\nheight = 60000\n[mosaic]", false);
  shell("truncate -s 300M long.csv long.toml; truncate -s 5G long.safetensors");
  std::vector<std::string> pipelines{
      "cubesrc location=wide.hdr",   "cubesrc location=deep.hdr",
      "cubesrc location=vast.hdr",   "cubesrc location=long.csv",
      "spisrc location=bomb.png",    "spisrc instrument=vast.toml",
      "spisrc instrument=long.toml", "spisrc location=wide.img pixel-format=Mono8 width=60000 height=60000"};
  if (has_networks())
    pipelines.emplace_back("spisrc scene=ground-glass ! polardemosaic ! tsmpn model=long.safetensors");
  // The sanitizers' shadow memory would count against the cap.
  const char* cap = g_getenv("SPI_SANITIZED") ? "" : "ulimit -d 600000; ";
  for (const auto& pipeline : pipelines)
    expect_in(shell(cat(cap, "gst-launch-1.0 ", pipeline, " ! fakesink || exit 1"), 1), "past the limit");
}

SPI_TEST(awkward_names_and_a_decimal_comma_change_nothing) {
  // A locale of our own, since a machine may have none but C.
  std::string characters = "<code_set_name> ASCII\n<escape_char> /\nCHARMAP\n";
  for (int code = 0; code < 128; ++code)
    characters +=
        cat(std::hex, std::uppercase, std::setfill('0'), "<U", std::setw(4), code, "> /x", std::setw(2), code, "\n");
  write_file("ascii", characters + "END CHARMAP\n", false);
  write_file("numeric",
             "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n", false);
  shell("localedef -c -f ./ascii -i ./numeric ./comma || true");
  const std::string comma = "unset LC_ALL; export LOCPATH=$PWD LC_NUMERIC=comma; ";
  expect_in(shell(comma + "env printf %.1f 2"), "2,0");
  write_lenslet_rig();
  for (const auto& [folder, setting] : {std::pair<std::string, std::string>("plain", ""), {"Größe 5%s 测", comma}}) {
    shell(cat(setting, "d='", folder, R"('; mkdir "$d"; cp rig.toml "$d"
      gst-launch-1.0 -q spisrc instrument="$d/rig.toml" noise=0.005 num-buffers=2 ! cubesink location="$d/raw%d.tif"
      gst-launch-1.0 -q spisrc location="$d" black-level=0.5 ! remap ! stokesdemod calibration-location="$d/found.toml" ! stokesprobe location="$d/curves.csv" \
        ! cubesink location="$d/cube%d.hdr"
      gst-launch-1.0 -q cubesrc location="$d/cube%d.hdr" ! stokesviz ! cubesink location="$d/view%d.png"
      gst-spi design "$d/found.toml" >"$d/design.txt")"));
  }
  shell("diff -r plain Gr*");
}

SPI_TEST(pipelines_without_a_network_load_no_libtorch) {
  cv::imwrite("frame.png", cv::Mat(8, 8, CV_8U, 99));
  shell("gst-inspect-1.0 stokesviz");  // the registry is up to date
  for (const std::string command :
       {"gst-launch-1.0 spisrc location=frame.png ! polardemosaic ! stokesviz ! cubesink location=a.png",
        "gst-spi design mini-orrisp"}) {
    const auto loaded = shell("LD_DEBUG=files " + command);
    EXPECT(loaded.find("libhwy") != std::string::npos && loaded.find("libtorch") == std::string::npos);
  }
}

}  // namespace
}  // namespace spi::test
