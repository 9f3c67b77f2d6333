// What only whole runs of gst-launch-1.0 can show.
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

SPI_TEST(no_element_leaks_an_object_whether_it_ends_or_fails) {
  write_lenslet_rig();
  const std::string frames = "spisrc instrument=rig.toml num-buffers=4 ! ";
  std::vector<std::pair<std::string, int>> pipelines{
      {frames + "remap ! stokesdemod ! stokesprobe ! tee name=t ! queue ! stokesviz ! fakesink t. ! queue ! stokesmap "
                "! cubesink location=%d.hdr",
       0},
      {"cubesrc location=%d.hdr ! stokesviz ! fakesink", 0},
      {frames + "stokesfit ! descatter ! fakesink", 0},
      {frames + "polardemosaic ! fakesink", 1},
      {"cubesrc location=absent.hdr ! fakesink", 1}};
  if (has_networks())
    pipelines.emplace_back(frames + "remap ! despeckle ! dipsp max-iterations=1 ! tsmpn ! fakesink", 0);
  for (const auto& [pipeline, status] : pipelines) {
    const auto output = shell(
        cat("GST_TRACERS=leaks GST_DEBUG=GST_TRACER:7 gst-launch-1.0 -q ", pipeline, status == 0 ? "" : " || exit 1"),
        status);
    expect_in(output, "object-alive.class");  // the tracer ran
    const auto leak = output.find("object-alive, type-name=(string)G");
    expect(leak == std::string::npos, pipeline + ": " + output.substr(std::min(leak, output.size()), 400));
  }
}

SPI_TEST(every_refusal_ends_gst_launch_on_a_busy_machine) {
  // They crowd each other off the cores. A hang would end with timeout's status.
  const auto statuses = shell(R"sh(seq 200 | xargs -P 12 -I{} sh -c \
      'timeout -s KILL 120 gst-launch-1.0 -q videotestsrc ! remap ! fakesink >/dev/null 2>&1; echo $?' | sort | uniq -c)sh");
  expect(split(statuses, " \n") == std::vector<std::string>{"200", "1"}, "Counts and statuses: " + statuses);
}

}  // namespace
}  // namespace spi::test
