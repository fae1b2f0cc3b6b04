#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace fusedops {

enum class StatusCode : std::uint8_t {
  ok,
  invalid_argument,  ///< The call breaks the operator's contract.
  unavailable,       ///< The device is not in this build or not on this machine.
  out_of_memory,     ///< Scratch memory could not be allocated.
};

/// The outcome of a call. After a failure, no output has been written.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  [[nodiscard]] bool ok() const { return code_ == StatusCode::ok; }
  [[nodiscard]] StatusCode code() const { return code_; }
  /// Names the operator, the argument, what was given and what would work. Empty on success.
  [[nodiscard]] const std::string& message() const { return message_; }

 private:
  StatusCode code_ = StatusCode::ok;
  std::string message_;
};

}  // namespace fusedops
