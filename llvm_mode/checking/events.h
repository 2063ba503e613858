#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

namespace beagle::checking {

/// Tells of the events of base/wire/checking.h, on standard output.
class Events {
 public:
  virtual ~Events() = default;

  virtual void building(const std::string& name, std::size_t done, std::size_t total) = 0;
  virtual void ready(const std::string& name, const std::filesystem::path& path) = 0;
  virtual void note(const std::string& name, const std::string& sentence) = 0;
  virtual void off(const std::string& name, const std::string& sentence) = 0;
};

[[nodiscard]] std::unique_ptr<Events> events_for_fuzzer();
[[nodiscard]] std::unique_ptr<Events> events_for_people();

}  // namespace beagle::checking
