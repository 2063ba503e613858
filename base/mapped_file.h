#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace beagle {

/// A file's bytes, which copies share. Programs and archives are large, and little of them is read.
class MappedFile {
 public:
  /// Anything but a readable, regular file is missing.
  explicit MappedFile(const std::filesystem::path& path);

  [[nodiscard]] bool is_missing() const { return missing_; }
  [[nodiscard]] std::string_view bytes() const { return {memory_.get(), size_}; }

 private:
  std::shared_ptr<char> memory_;
  std::size_t size_ = 0;
  bool missing_ = true;
};

}  // namespace beagle
