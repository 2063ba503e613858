#pragma once

#include <cerrno>
#include <exception>
#include <string>
#include <string_view>

namespace beagle {

/// What happened, the likely cause and what to do, each a whole sentence in the user's own names.
struct Diagnosis {
  std::string problem;
  std::string cause;
  std::string remedy;
};

[[nodiscard]] std::string one_line(const Diagnosis& diagnosis);

/// A failure that ends a command with exit status 1. A crashing target is a result, not an error.
class UserError : public std::exception {
 public:
  explicit UserError(Diagnosis diagnosis);

  [[nodiscard]] const Diagnosis& diagnosis() const { return diagnosis_; }
  /// The three parts, one a line.
  [[nodiscard]] const char* what() const noexcept override { return text_.c_str(); }

 private:
  Diagnosis diagnosis_;
  std::string text_;
};

/// The error for a failed system call. `action` completes "Cannot ...", as in "write 'out/plot_data'".
[[nodiscard]] UserError system_failure(std::string_view action, int error_number = errno);

/// Passes on the result of a system call, or throws system_failure(action) if it is negative.
template <typename Result>
Result check(Result result, std::string_view action) {
  if (result < 0) throw system_failure(action);
  return result;
}

/// Repeats a system call that a signal interrupted.
template <typename Call>
auto retry_on_signal(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// Inside a catch block: what to tell the user.
[[nodiscard]] Diagnosis diagnose_current_exception();

}  // namespace beagle
