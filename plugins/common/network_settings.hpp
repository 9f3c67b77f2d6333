#pragma once

#include "common/property.hpp"
#include "nn/device.hpp"

namespace spi::gst {

template <class Settings, class Owner>
Properties<Settings>& add_device(Properties<Settings>& table, Device Owner::*member) {
  return table.add("device", member, "Where the network runs",
                   {{"auto", "A CUDA device if there is one"}, {"cpu", "The CPU"}, {"cuda", "A CUDA device"}});
}

}  // namespace spi::gst
