#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace spi {

/// Its arguments as one string, with numbers spelt the same in every locale.
template <class... Parts>
std::string cat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Where the user should look for the cause.
enum class Fault { settings, stream, reading, writing };

/// A failure for the user to read: the message names the cause and the way out.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(Fault fault, const Parts&... parts) : std::runtime_error(cat(parts...)), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

}  // namespace spi
