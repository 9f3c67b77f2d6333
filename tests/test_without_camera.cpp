#include "support.hpp"

namespace spi::test {
namespace {

SPI_TEST(without_aravis_the_error_says_how_to_get_it) {
  expect_refusal("spisrc camera-name=auto interfaces=fake", "./run --system");
}

}  // namespace
}  // namespace spi::test
