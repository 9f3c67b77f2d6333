#include "support.hpp"

// GST_CHECKS=name runs only the tests that match.
int main(int argc, char** argv) {
  // No test may look for a camera on the network or the USB bus.
  g_setenv("GST_SPI_CAMERA_INTERFACES", "fake", TRUE);
  gst_check_init(&argc, &argv);
  Suite* suite = suite_create("gst-spi");
  TCase* tests = tcase_create("all");
  tcase_set_timeout(tests, 600);
  suite_add_tcase(suite, tests);
  for (const auto add : spi::test::registry()) add(tests);
  return gst_check_run_suite(suite, "gst-spi", __FILE__) == 0 ? 0 : 1;
}
