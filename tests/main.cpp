#include <iostream>

#include "support.hpp"

// Runs the one test that its argument names. Meson runs several of these side by side.
int main(int argc, char** argv) {
  // No test may look for a camera on the network or the USB bus.
  g_setenv("GST_SPI_CAMERA_INTERFACES", "fake", TRUE);
  // The process is the test's own already, and Meson keeps its time.
  g_setenv("CK_FORK", "no", TRUE);
  gst_check_init(&argc, &argv);
  const auto test = spi::test::registry().find(argc == 2 ? argv[1] : "");
  if (test == spi::test::registry().end()) {
    std::cerr << "Usage: spi-tests NAME, with the name of a test that this build has.\n";
    return 2;
  }
  Suite* suite = suite_create("gst-spi");
  TCase* tests = tcase_create("one");
  suite_add_tcase(suite, tests);
  test->second(tests);
  if (gst_check_run_suite(suite, "gst-spi", __FILE__) != 0) return 1;
  constexpr int skipped_status = 77;  // as Meson and Automake read it
  return spi::test::was_skipped() ? skipped_status : 0;
}
