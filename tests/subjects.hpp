#pragma once

#include "base/parallel.hpp"
#include "rigs.hpp"

// Every element, with an input for it, for the tests that hold all of them to one contract.
namespace spi::test {

enum class Input { none, mosaic, slit, readings, stokes };

struct Subject {
  std::string element;  // with what it needs to run
  Input input;
  int frames_to_a_result = 1;

  std::string name() const { return split(element, " ").front(); }
  bool is_sink() const { return name() == "cubesink"; }
};

inline std::vector<Subject> subjects() {
  std::vector<Subject> all{{"spisrc instrument=rig.toml", Input::none},
                           {"spisrc location=frame%d.tif loop=true", Input::none},
                           {"cubesrc location=cube%d.hdr loop=true", Input::none},
                           {"remap", Input::slit},
                           {"polardemosaic color=mono", Input::mosaic},
                           {"stokesfit", Input::mosaic, 4},
                           {"stokesdemod", Input::readings},
                           {"stokesviz", Input::stokes},
                           {"stokesviz view=spectrum", Input::stokes},
                           {"stokesmap", Input::stokes},
                           {"stokesprobe", Input::stokes},
                           {"descatter", Input::stokes},
                           {"cubesink location=out%d.tif overwrite=true", Input::stokes},
                           {"cubesink location=raw%d.tif overwrite=true", Input::mosaic}};
  if (has_networks()) {
    all.insert(all.end(), {{"dipsp max-iterations=2", Input::readings},
                           {"despeckle", Input::readings},
                           {"despeckle model=builtin", Input::stokes},
                           {"tsmpn model=builtin", Input::stokes}});
  }
  return all;
}

inline std::vector<Subject> filters() {
  auto all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.input == Input::none || subject.is_sink(); });
  return all;
}

inline std::vector<Subject> subjects_with_input() {
  auto all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.input == Input::none; });
  return all;
}

/// A plausible frame or, with `fill`, one that holds only that. Counts cannot be NaN or infinite, and clip instead.
inline StoredFrame input_for(Input input, int width, int height, std::optional<double> fill = {}) {
  const auto texture = [](int x, int y) {
    return 1 + 0.3 * std::sin(0.9 * x + 0.002 * y * y) + 0.02 * ((x * 7 + y * 13) % 5);
  };
  if (input == Input::mosaic || input == Input::slit) {
    auto frame = gray_frame(width, height, [&](int x, int y) {
      return !fill ? 20000 * texture(x, y) : *fill == 0 ? 0 : 65535;
    });
    if (input == Input::slit)
      frame.format.instrument = cat("[sensor]\nwidth = ", width, "\nheight = ", height,
                                    "\n[spectrograph]\nfirst_column_nm = 400\nlast_column_nm = 800");
    return frame;
  }
  const int bands = input == Input::readings ? 48 : 3;
  auto frame = cube_of(width, height, 4, bands, [&](int plane, int x, int y) {
    return texture(x, y) * std::array{1.0, 0.3, -0.2, 0.1}[plane / bands];
  });
  for (int band = 0; band < bands; ++band) frame.format.wavelengths.push_back(480 + 320.0 * band / bands);
  if (input == Input::readings) frame = readings_of(frame, bench::plates_text(two_plates), 0.01);
  if (fill) std::fill_n(frame.cube().data, frame.cube().size(), static_cast<float>(*fill));
  return frame;
}

/// An element between test pads, which numbers its frames.
class Trial {
 public:
  explicit Trial(const Subject& subject) : harness(subject.element), subject_(subject) {}

  /// Nothing from a sink, or if the element refused; a refusal must be one that was foreseen.
  std::optional<StoredFrame> feed(Frame frame, int padding = 0, const std::function<void(GstBuffer*)>& dress = {}) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (int count = 0; count < subject_.frames_to_a_result && flow == GST_FLOW_OK; ++count, ++number_) {
      frame.stamp = {number_, number_ * 1000, 1000};
      flow = harness.push(frame, padding, dress);
    }
    number_ = ceil_div<std::int64_t>(number_, subject_.frames_to_a_result) * subject_.frames_to_a_result;
    said = harness.said();
    refused = flow != GST_FLOW_OK;
    expect(said.find("Unexpected") == std::string::npos && (!refused || !said.empty()),
           cat(subject_.element, ": ", flow, " ", said));
    if (refused || (!subject_.is_sink() && harness.waiting() == 0)) return std::nullopt;
    if (!subject_.is_sink()) return harness.pull();
    const auto name = cat(frame.format.media == Media::video ? "raw" : "out", number_ - 1, ".tif");
    if (!std::filesystem::exists(name)) return std::nullopt;
    return read_as_cube(name);
  }

  StoredFrame result(const Frame& frame, int padding = 0) {
    auto output = feed(frame, padding);
    expect(output.has_value(),
           cat(subject_.element, " gave nothing of ", frame.format.width, "x", frame.format.height, ": ", said));
    return std::move(*output);
  }

  Harness harness;
  std::string said;
  bool refused = false;

 private:
  const Subject& subject_;
  std::int64_t number_ = 0;
};

}  // namespace spi::test
