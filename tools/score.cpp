#include <iostream>

#include "base/text_table.hpp"
#include "commands.hpp"
#include "io/stored_frame.hpp"
#include "measure/scores.hpp"
#include "sensor/capture.hpp"

namespace spi {
namespace {

struct ScoreOptions {
  std::string result;
  std::string truth;
  double peak = 0;
  bool csv = false;
};

Scores score_files(const Path& result, const Path& truth, double peak) {
  const auto found = read_as_cube(result);
  const auto wanted = read_as_cube(truth);
  if (!found.format.unseen.empty())
    std::cerr << "gst-spi: " << result.string()
              << " rests on an assumption, and its scores hold that assumption's error.\n";
  try {
    return score(found, wanted, peak == 0 && is_picture(truth) ? 1 : peak);
  } catch (const Error& error) {
    throw Error(error.fault(), "Cannot compare ", result.string(), " with ", truth.string(), ". ", error.what());
  }
}

void run(const ScoreOptions& options) {
  const bool folders = std::filesystem::is_directory(options.result);
  if (folders != std::filesystem::is_directory(options.truth))
    throw Error(Fault::settings, "Give two files or two folders, not ", options.result, " and ", options.truth, ".");
  const auto pairs = folders ? pair_files(options.result, options.truth)
                             : std::vector<std::array<Path, 2>>{{options.result, options.truth}};
  TextTable table{{{"file"}}};
  const auto add_row = [&](const std::string& name, const Scores& scores) {
    auto& row = table.rows.emplace_back(1, name);
    for (const auto& [title, value] : scores)
      row.push_back(std::isnan(value) ? (options.csv ? "" : "-") : cat(std::setprecision(options.csv ? 8 : 4), value));
  };
  Scores mean;
  for (const auto& [result, truth] : pairs) {
    const auto scores = score_files(result, truth, options.peak);
    if (!mean.empty() && mean.size() != scores.size())
      throw Error(Fault::reading, result.string(),
                  " is not of the same kind as the files before it. Score Stokes cubes apart from others.");
    mean.resize(scores.size());
    for (std::size_t index = 0; index < scores.size(); ++index)
      mean[index] = {scores[index].first,
                     mean[index].second + scores[index].second / static_cast<double>(pairs.size())};
    add_row(result.filename().string(), scores);
  }
  if (pairs.size() > 1) add_row("mean", mean);
  for (const auto& [title, value] : mean) table.rows.front().push_back(title);
  std::cout << (options.csv ? table.csv() : table.aligned());
}

}  // namespace

void add_score_command(CLI::App& program) {
  const auto options = std::make_shared<ScoreOptions>();
  auto* command =
      program.add_subcommand("score", "Compare results with their truth: pictures, cubes, or folders of them");
  command->add_option("RESULT", options->result, "A picture, a cube or a folder")->required();
  command->add_option("TRUTH", options->truth, "The same; folders are paired by file name")->required();
  command
      ->add_option("--peak", options->peak,
                   "For PSNR and SSIM; by default a picture's full scale, or a true cube's largest value")
      ->check(CLI::PositiveNumber);
  command->add_flag("--csv", options->csv, "Print CSV instead of a table");
  command->footer(
      "Examples:\n  gst-spi score scene.hdr truth.hdr\n  gst-spi score restored/ clear/ --csv > scores.csv");
  command->callback([options] { run(*options); });
}

}  // namespace spi
