#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#undef fail  // Check's macro, which would replace the streams' member

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "io/stored_frame.hpp"
#include "sensor/capture.hpp"

namespace spi::test {

inline const Path source_root = SPI_SOURCE_ROOT;

std::map<std::string, void (*)(TCase*)>& registry();

/// Runs a test's body in a temporary folder, and fails on an exception.
void in_scratch_folder(void (*body)());

bool was_skipped();

/// Each test runs in a process of its own. Meson finds it by this macro at the start of a line.
#define SPI_TEST(name)                                                                                           \
  void name##_body();                                                                                            \
  GST_START_TEST(name) { in_scratch_folder(name##_body); }                                                       \
  GST_END_TEST;                                                                                                  \
  const bool name##_added = registry().emplace(#name, [](TCase* tests) { tcase_add_test(tests, name); }).second; \
  void name##_body()

void expect(bool holds, const std::string& what);

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), cat(__FILE__, ":", __LINE__, ": ", #__VA_ARGS__))
#define EXPECT_NEAR(found, wanted, tolerance) \
  expect_near(found, wanted, tolerance, cat(__FILE__, ":", __LINE__, ": ", #found))
void expect_near(double found, double wanted, double tolerance, const std::string& what);

void expect_in(const std::string& text, const std::string& part);

/// The message of the `Error` that `work` throws.
std::string error_from(const std::function<void()>& work);

/// Whether this build has LibTorch.
constexpr bool has_networks() { return SPI_NETWORKS; }

/// Ends the test, which then shows as skipped.
[[noreturn]] void skip_test(const char* reason);

inline void need_networks() {
  if (!has_networks()) skip_test("this build has no LibTorch");
}

/// What a pipeline gave and said.
struct Outcome {
  std::vector<StoredFrame> frames;
  std::string error;
  std::string warnings;
  std::vector<std::string> messages;  // of elements, as text
  int skipped = 0;                    // frames, for being late
};

/// Runs a pipeline to its end. Unless it ends in a sink, its frames are kept.
Outcome attempt(const std::string& description, const std::function<void(GstElement*)>& when_paused = {});

/// The same, but it must succeed.
Outcome run(const std::string& description);

/// It must fail with a message that holds `part`.
void expect_refusal(const std::string& description, const std::string& part);

/// Elements between two test pads.
class Harness {
 public:
  explicit Harness(const std::string& description);
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  ~Harness();

  /// `padding` bytes follow each row of a picture. `dress` may add to the buffer.
  GstFlowReturn push(const Frame& frame, int padding = 0, const std::function<void(GstBuffer*)>& dress = {});
  StoredFrame pull();
  StoredFrame process(const Frame& frame);
  unsigned waiting() const { return gst_harness_buffers_in_queue(harness); }

  /// As a seek does, with the segment that follows it.
  void flush() const;

  /// Sets a property of the element that has it.
  void set(const char* element, const char* property, const char* value) const;

  /// The warnings and messages since the last call.
  std::string said() const;

  GstHarness* harness;

 private:
  GstBus* bus_;
  std::optional<Format> format_;
};

/// Of all our plugins, in alphabetical order.
std::vector<std::string> element_names();
/// Without those of its base class.
std::vector<GParamSpec*> own_properties(GstElement* element);

/// A GRAY16_LE frame with `count_at(x, y)`.
StoredFrame gray_frame(int width, int height, const std::function<double(int x, int y)>& count_at);

/// A cube with `value_at(plane, x, y)`; one component makes it spectral.
StoredFrame cube_of(int width, int height, int components, int bands,
                    const std::function<double(int plane, int x, int y)>& value_at);

/// NaN if any value is, or with `few_unknown`, if more than a tenth are.
double rms_difference(const Frame& first, const Frame& second, bool few_unknown = false);

/// Of a stream whose caps are those of this pad.
StoredFrame frame_in(GstBuffer* buffer, GstPad* pad);

bool identical(const Frame& first, const Frame& second);

}  // namespace spi::test
