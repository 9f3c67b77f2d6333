#include "nn/safetensors.hpp"

#include <glib.h>

#include <cstring>

#include "base/text.hpp"
#include "io/json.hpp"

namespace spi {
namespace {

constexpr std::size_t largest_file = std::size_t{2} << 30;
constexpr std::size_t largest_header = 16 << 20;

std::string sha256_of(std::string_view data) {
  return adopt(
      g_compute_checksum_for_data(G_CHECKSUM_SHA256, reinterpret_cast<const guchar*>(data.data()), data.size()));
}

}  // namespace

Archive Archive::parse(std::string_view bytes, const std::string& name) {
  const auto refusal = [&](std::string_view cause) {
    return Error(Fault::reading, name, " ", cause, ". Copy it again, or make a model with gst-spi train.");
  };
  std::uint64_t length = 0;
  if (bytes.size() > 8) std::memcpy(&length, bytes.data(), 8);
  if (bytes.size() > largest_file) throw refusal("is past the limit of 2 GiB for a model");
  if (length == 0 || length > largest_header || length > bytes.size() - 8 || bytes[8] != '{')
    throw refusal("is truncated, or no safetensors file");
  const auto data = bytes.substr(8 + length);
  Archive archive;
  try {
    auto header = parse_shallow(bytes.substr(8, length));
    if (!header.is_object()) throw refusal("has a damaged header");
    if (header.contains("__metadata__")) header["__metadata__"].get_to(archive.metadata);
    if (!archive.metadata.contains("gst-spi")) throw refusal("is a safetensors file, but no gst-spi model");
    if (archive.metadata["sha256"] != sha256_of(data)) throw refusal("is damaged or truncated");
    header.erase("__metadata__");
    double total = 0;
    for (const auto& [key, entry] : header.items()) {
      const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
      const auto [begin, end] = entry.at("data_offsets").get<std::array<std::uint64_t, 2>>();
      double size = sizeof(float);
      for (const auto side : shape) size *= side > 0 ? static_cast<double>(side) : NAN;
      total += size;
      if (entry.at("dtype") != "F32" || begin > end || end > data.size() || static_cast<double>(end - begin) != size ||
          total > static_cast<double>(data.size()))
        throw refusal("has a damaged header");
      std::memcpy((archive.tensors[key] = at::empty(shape)).data_ptr(), data.data() + begin, end - begin);
    }
  } catch (const Json::exception&) {
    throw refusal("has a damaged header");
  }
  return archive;
}

std::string Archive::bytes() const {
  Json header{{"__metadata__", metadata}};
  std::string data;
  for (const auto& [key, tensor] : tensors) {
    const auto plain = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
    header[key] = {{"dtype", "F32"},
                   {"shape", plain.sizes().vec()},
                   {"data_offsets", {data.size(), data.size() + plain.nbytes()}}};
    data.append(static_cast<const char*>(plain.data_ptr()), plain.nbytes());
  }
  header["__metadata__"]["sha256"] = sha256_of(data);
  auto text = text_of(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + text + data;
}

}  // namespace spi
