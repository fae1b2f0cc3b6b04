#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fusedops {

enum class StatusCode : std::uint8_t {
  ok,
  invalid_argument,  ///< The call breaks the operator's contract.
  unavailable,       ///< The device is not in this build or not on this machine.
  out_of_memory,     ///< Scratch memory could not be allocated.
  device_error,  ///< A kernel failed, or the simulator found a fault in it. Outputs are undefined.
  cancelled,     ///< `Context::cancelled` ended the call early. Outputs are undefined.
};

/// The outcome of a call. A call that is refused has written nothing.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string_view message)
      : code_(code), message_(message.begin(), message.end()) {}

  [[nodiscard]] bool ok() const { return code_ == StatusCode::ok; }
  [[nodiscard]] StatusCode code() const { return code_; }
  /// Names the operator, the argument, what was given and what would work. Empty on success.
  [[nodiscard]] std::string message() const { return {message_.begin(), message_.end()}; }

 private:
  StatusCode code_ = StatusCode::ok;
  // No std::string crosses into the library, as its layout depends on _GLIBCXX_USE_CXX11_ABI.
  std::vector<char> message_;
};

}  // namespace fusedops
