#include <sys/resource.h>

#include <csignal>
#include <cstring>

#include "io/cube_file.hpp"
#include "io/samples.hpp"
#include "io/sequence.hpp"
#include "io/table.hpp"
#include "support.hpp"

namespace spi::test {
namespace {

StoredFrame numbered_cube(int components, int bands) {
  return cube_of(5, 3, components, bands, [](int plane, int x, int y) { return 15 * plane + 5 * y + x; });
}

SPI_TEST(every_format_restores_a_cube_whole) {
  for (const int components : {1, 3, 4}) {
    auto cube = numbered_cube(components, 40);
    cube.cube().data[7] = not_a_number;
    for (int band = 0; band < 40; ++band) cube.format.wavelengths.push_back(900 - band / 3.0);
    cube.format.fwhm.assign(40, 0.1);
    cube.format.rate = {30000, 1001};
    cube.format.notes = {"simulated", "100% {odd} = µ, %s"};
    cube.format.instrument = cat("# ", std::string(20000, 'x'), "\n[sensor]\n ; {}\n");
    if (components == 4) cube.format.unseen = {{0, 0.6, -0.8, 0}};
    cube.stamp = {12, 400000000, 33366666};
    for (const char* extension : {".hdr", ".tif", ".npy"}) {
      const auto name = cat("cübe 5%s ", components, extension + 1, extension);
      write_frame(name, cube, false);
      const auto restored = read_as_cube(name);
      EXPECT(restored.format == cube.format && restored.stamp == cube.stamp && identical(restored, cube));
    }
  }
  const auto header = read_text("cübe 5%s 4hdr.hdr");
  for (const auto line : lines_of(header)) EXPECT(line.size() < 200);
}

// Written by the first release. It must open for good.
SPI_TEST(format_version_1_opens) {
  write_file("old.img", bytes_of(numbered_cube(3, 1).cube()), false);
  write_file("old.hdr",
             "ENVI\nsamples = 5\nlines = 3\nbands = 3\ndata type = 4\ninterleave = bsq\nwavelength = {550, 550, "
             "550}\nspi components = 3\nspi frame = 4\nspi framerate = [20,1]\nspi gst-spi = 1\nspi notes = "
             "[\"a%20note\"]\nspi time-ns = 200\n",
             false);
  const auto cube = read_as_cube("old.hdr");
  EXPECT(cube.format.components == 3 && cube.format.wavelengths == std::vector{550.0} &&
         cube.format.has_note("a note") && cube.stamp == Stamp{4, 200});
}

template <class Sample>
void check_envi_type(int code) {
  const auto wanted = numbered_cube(1, 4);
  for (const std::string interleave : {"BSQ", "bil", "Bip"}) {
    for (const int order : {0, 1}) {
      std::string data(7 + 60 * sizeof(Sample), '\0');
      for (int at = 0; at < 60; ++at) {
        const int band = at / 15, y = at / 5 % 3, x = at % 5;
        const int place = interleave == "BSQ"   ? at
                          : interleave == "bil" ? (y * 4 + band) * 5 + x
                                                : (y * 5 + x) * 4 + band;
        const auto sample = static_cast<Sample>(at);
        char* to = static_cast<char*>(std::memcpy(&data[7 + place * sizeof(Sample)], &sample, sizeof(Sample)));
        if (order == 1) std::reverse(to, to + sizeof(Sample));
      }
      write_file("v.RAW", data, true);
      write_file("v.hdr",
                 cat("\xEF\xBB\xBF",
                     "ENVI\r\n; note\r\nSamples= 5\r\nlines   = 3\r\nbands = 4\r\nHeader Offset = 7\r\ndata type = ",
                     code, "\r\ninterleave = ", interleave, "\r\nbyte order = ", order, "\r\n"),
                 true);
      EXPECT(identical(read_as_cube("v.hdr"), wanted) && identical(read_as_cube("v.RAW"), wanted));
    }
  }
}

SPI_TEST(envi_reads_every_type_interleave_and_byte_order) {
  check_envi_type<std::uint8_t>(1);
  check_envi_type<std::int16_t>(2);
  check_envi_type<std::int32_t>(3);
  check_envi_type<float>(4);
  check_envi_type<double>(5);
  check_envi_type<std::uint16_t>(12);
  check_envi_type<std::uint32_t>(13);
  check_envi_type<std::int64_t>(14);
  check_envi_type<std::uint64_t>(15);
}

SPI_TEST(envi_wavelengths_come_in_any_unit) {
  write_file("v.img", std::string(2, '\1'), false);
  for (const char* keys : {"wavelength = {500, 625}\nfwhm = {5, 5}", "wavelength = {.5,\n.625}\nfwhm = {0.005, 0.005}",
                           "wavelength units = Angstroms\nwavelength = {5000, 6250}\nfwhm = {50, 50}",
                           "wavelength units = Wavenumber\nwavelength = {20000, 16000}\nfwhm = {200, 128}",
                           "wavelength units = Meters\nwavelength = {5e-7, 6.25e-7}\nfwhm = {5e-9, 5e-9}",
                           "band names = {500 Nanometers, 625 Nanometers}\nfwhm = {5, 5}"}) {
    write_file("v.hdr", cat("ENVI\nsamples = 1\nlines = 1\nbands = 2\ndata type = 1\ninterleave = bsq\n", keys), true);
    const auto format = open_cube("v.hdr").format;
    EXPECT_NEAR(format.wavelengths.at(1), 625, 1e-9);
    EXPECT_NEAR(format.fwhm.at(1), 5, 1e-9);
  }
  write_file("bands.txt", "0.41\r\n0.42\r\n", false);
  EXPECT(open_cube("v.hdr", {"bands.txt", "0.002"}).format.fwhm == std::vector{2.0, 2.0});
  expect_in(error_from([] { open_cube("v.hdr", {"400,500,600"}); }), "2 bands but 3 wavelengths");
}

SPI_TEST(a_file_cut_anywhere_is_refused_by_name) {
  for (const auto& [name, cut] :
       {std::pair("c.hdr", "c.img"), std::pair("c.tif", "c.tif"), std::pair("c.npy", "c.npy")}) {
    write_frame(name, numbered_cube(1, 6), true);
    for (auto size = std::filesystem::file_size(cut); size > 30;) {
      std::filesystem::resize_file(cut, size -= 30);
      expect_in(error_from([name = name] { read_as_cube(name); }), cut);
    }
  }
  write_file("huge.hdr", "ENVI\nsamples = 2000000\nlines = 2000000\nbands = 100\ndata type = 4\ninterleave = bsq",
             false);
  expect_in(error_from([] { open_cube("huge.hdr"); }), "huge.hdr is too large");
}

SPI_TEST(an_arrays_band_axis_is_never_guessed) {
  write_frame("a.npy", numbered_cube(1, 4), false);
  std::filesystem::remove("a.json");
  expect_in(error_from([] { open_cube("a.npy"); }), "band-axis=");
  EXPECT(open_cube("a.npy", {"401,402,403,404"}).format.width == 5);
  const auto last = run("cubesrc location=a.npy wavelengths=401,402,403,404,405");
  EXPECT(last.frames[0].format.width == 3 && last.frames[0].cube().row(2, 1)[1] == 15 + 5 + 2);
}

SPI_TEST(envi_gains_that_would_bend_a_spectrum_are_noted) {
  write_file("g.img", "abc", false);
  for (const auto& [entry, notes] : {std::pair("gain values = {2, 2, 2}", 0),
                                     {"offset values = {0, 0, 0}", 0},
                                     {"gain values = {2, 2, 3}", 1},
                                     {"offset values = {5, 5, 5}", 1}}) {
    write_file("g.hdr", cat("ENVI\nsamples = 1\nlines = 1\nbands = 3\ndata type = 1\ninterleave = bip\ndata ", entry),
               true);
    expect(std::ssize(open_cube("g.hdr").format.notes) == notes, entry);
  }
}

SPI_TEST(tables_read_alike_however_they_were_saved) {
  for (const char* text :
       {"400.5,1.25\n410,2\n", "\xEF\xBB\xBFnm,counts\r\n400.5, 1.25\r\n\r\n410, 2",
        "Lamp 3\n\nnm;counts;\n400,5;1,25;\n410;2;\n;;\n", "400.5\t1.25\r410\t2\r>>>End<<<",
        "  400.5   1.25\n# note\n  410   2e0\n", "\"nm\",\"I\"\n\"400,5\",\"1,25\"\n\"410\",\"2\"\n"}) {
    write_file("t.csv", text, true);
    expect(read_table("t.csv").columns == std::vector<std::vector<double>>{{400.5, 410}, {1.25, 2}}, text);
  }
  write_file("t.csv", "nm,flag,a,note\n400,ok,1,\n410,,2,lamp off\n", true);
  EXPECT(read_table("t.csv").names == std::vector<std::string>{"nm", "a"});
  for (const auto& [text, complaint] : {std::pair("1,2\n2,x\n", "t.csv:2"), std::pair("1,2\nnote\n3,4\n", "t.csv:2"),
                                        std::pair("1.5\t1,234\n2.5\t2\n", "thousands"),
                                        std::pair("nm,a\nn/a,1\n2,3\n", "t.csv:2"), std::pair("", "no rows")}) {
    write_file("t.csv", text, true);
    expect_in(error_from([] { read_table("t.csv"); }), complaint);
  }
  write_file("s.csv", "Wavelength (um),a,b\n0.4,1,2\n0.5,3,4\n0.6,5,6\n", false);
  const auto spectra = read_as_cube("s.csv");
  EXPECT(spectra.format.width == 2 && spectra.format.wavelengths == std::vector{400.0, 500.0, 600.0} &&
         spectra.cube().plane(2)[1] == 6);
}

SPI_TEST(names_are_text_and_never_formats) {
  EXPECT(NamePattern("a%s%n 50%% %03d.%d").name_of(7) == "a%s%n 50% 007.%d");
  EXPECT(!NamePattern("my%20data.hdr").numbered());
  for (const char* name : {"f10.png", "F9.png", "f002.png", "notes.txt"}) write_file(name, "x", false);
  const std::array<std::string_view, 1> png{".png"};
  for (const char* location : {".", "*.png"}) {
    const auto files = list_files(location, png);
    EXPECT(files.size() == 3 && files[0].path.filename() == "f002.png" && files[2].path.filename() == "f10.png");
  }
  EXPECT(list_files("./f%d.png", png).size() == 1 && list_files("f%03d.png", png)[0].number == 2);
}

SPI_TEST(no_file_is_replaced_unasked) {
  write_frame("in.hdr", numbered_cube(1, 2), false);
  for (const char* taken : {"a.hdr", "b.img", "c.json"}) write_file(taken, "precious", false);
  for (const char* name : {"a.hdr", "b.hdr", "c.npy"})
    expect_refusal(cat("cubesrc location=in.hdr ! cubesink location=", name), "overwrite=true");
  EXPECT(read_text("a.hdr") == "precious" && read_text("b.img") == "precious" && read_text("c.json") == "precious");
  expect_refusal("cubesrc location=in.hdr loop=true ! cubesink location=one.hdr", "%05d");
  run("cubesrc location=in.hdr ! cubesink location=a.hdr overwrite=true");
  EXPECT(identical(read_as_cube("a.hdr"), read_as_cube("one.hdr")));
}

SPI_TEST(a_full_disk_is_an_error_and_leaves_nothing_half_written) {
  write_frame("in.hdr", cube_of(200, 200, 1, 8, [](int, int, int) { return 1; }), false);
  std::filesystem::create_directory("out");
  std::signal(SIGXFSZ, SIG_IGN);  // NOLINT(cert-err33-c)
  const rlimit limit{1 << 20, 1 << 20};
  setrlimit(RLIMIT_FSIZE, &limit);
  for (const char* name : {"out/a.hdr", "out/a.tif", "out/a.npy"})
    expect_refusal(cat("cubesrc location=in.hdr ! cubesink location=", name), "disk is full");
  EXPECT(std::filesystem::is_empty("out"));
}

SPI_TEST(a_recording_replays_with_its_numbers_gaps_and_times) {
  auto cube = numbered_cube(3, 1);
  cube.format.rate = {10, 1};
  for (const int number : {5, 6, 9}) {
    cube.stamp = {number, 100000000L * number + 7, 100000000};
    write_frame(cat("c-", number, ".hdr"), cube, false);
  }
  for (const char* location : {"c-%d.hdr", "."}) {
    const auto replay = run(cat("cubesrc location=", location, " ! gdppay ! gdpdepay"));
    EXPECT(replay.frames.size() == 3 && replay.frames[2].stamp == cube.stamp && replay.frames[2].format == cube.format);
  }
  const auto looped = run("cubesrc location=c-%d.hdr start-index=6 loop=true num-buffers=3");
  EXPECT(looped.frames[2].stamp.number == 10 && looped.frames[2].stamp.time == 1000000007);
}

}  // namespace
}  // namespace spi::test
