// The order of lib's folders, as docs/development.md lists them.
#include <regex>

#include "support.hpp"

namespace spi::test {
namespace {

/// From the ground up. A folder includes only those before it, so there can be no cycle.
constexpr std::string_view folders[] = {"base",
                                        "numeric",
                                        "cube",
                                        "optics",
                                        "io",
                                        "instrument",
                                        "sensor",
                                        "sensor/camera",
                                        "measure",
                                        "plates",
                                        "prior",
                                        "nn",
                                        "spectrometer",
                                        "polarimeter",
                                        "demod/noise",

                                        "demod/methods",
                                        "demod",
                                        "dipsp",
                                        "scatter/descatter",
                                        "scatter/tsmpn",
                                        "scatter/training",
                                        "view",
                                        "sim",
                                        "calibrate",
                                        "calibrate/design"};

std::ptrdiff_t level_of(const Path& file) {
  const auto* found = std::ranges::find(folders, file.parent_path().string());
  expect(found != std::end(folders), file.string() + " lies in a folder that has no place in the order");
  return found - folders;
}

SPI_TEST(each_folder_of_lib_includes_only_those_below_it) {
  const std::regex include(R"re(#include ([<"])(.+)[>"])re");
  int includes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_root / "lib")) {
    if (!entry.path().extension().string().ends_with("pp")) continue;
    const auto file = entry.path().lexically_relative(source_root / "lib");
    const auto text = read_text(entry.path());
    for (std::sregex_iterator found(text.begin(), text.end(), include), end; found != end; ++found, ++includes) {
      const Path header = found->str(2);
      const bool ours = found->str(1) == "\"" && header.has_parent_path();
      expect(ours ? level_of(header) <= level_of(file) : !header.string().starts_with("gst/"),
             cat(file.string(), " includes ", header.string()));
    }
  }
  EXPECT(includes > 500);
}

SPI_TEST(the_docs_give_each_folder_a_line_in_that_order) {
  const auto page = read_text(source_root / "docs/development.md");
  std::size_t at = 0;
  for (const auto folder : folders) {
    at = page.find(cat("| `lib/", folder, "` |"), at);
    expect(at != std::string::npos, cat("lib/", folder, " is missing, or out of order"));
  }
  for (const auto& entry : std::filesystem::directory_iterator(source_root / "plugins")) {
    if (entry.is_directory()) expect_in(page, cat("| `plugins/", entry.path().filename().string(), "` |"));
  }
}

}  // namespace
}  // namespace spi::test
