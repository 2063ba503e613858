#pragma once

#include <csetjmp>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "base/bytes.h"

namespace beagle {

/// A shared library of the user's, loaded into the fuzzer. Failures are UserErrors that name it.
class UserLibrary {
 public:
  template <typename Signature>
  struct Function {
    const char* name;
    /// Null if the library does not define it.
    Signature* address = nullptr;

    explicit operator bool() const { return address != nullptr; }
  };

  /// `variable` is the environment variable that named it, for messages.
  UserLibrary(const std::filesystem::path& path, const char* variable);

  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] void* symbol(const char* name) const;
  template <typename... Signatures>
  void find(Function<Signatures>&... functions) const {
    ((functions.address = reinterpret_cast<Signatures*>(symbol(functions.name))), ...);
  }

  /// Turns a crash or an exit() within the call into an error. The library must not be called after that.
  template <typename Signature, typename... Arguments>
  auto call(const Function<Signature>& function, Arguments... arguments) {
    const Landing landing;
    if (const int signal = sigsetjmp(Landing::place, 0)) report_crash(function.name, signal);
    return function.address(arguments...);
  }
  [[nodiscard]] bool crashed() const { return crashed_; }

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
  /// Checks the size of an input that the library's `function` made.
  [[nodiscard]] ByteView checked(const std::uint8_t* data, std::size_t size, const char* function) const;

 private:
  /// While one exists, a fatal signal jumps to `place`.
  struct Landing {
    Landing() { ready = true; }
    Landing(const Landing&) = delete;
    Landing& operator=(const Landing&) = delete;
    ~Landing() { ready = false; }

    static void prepare();
    static inline sigjmp_buf place;
    static inline thread_local volatile bool ready = false;
  };

  [[noreturn]] void report_crash(const char* function, int signal);

  std::string description_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  bool crashed_ = false;
};

}  // namespace beagle
