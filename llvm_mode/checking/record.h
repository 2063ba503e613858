#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "llvm_mode/wrapper/invocation.h"

namespace beagle::checking {

struct RecordedFile {
  std::string path;
  std::string hash;
};

/// A compilation or a link, as record_format.h describes it.
struct Record {
  /// Equal for equal records.
  std::string id;
  bool cxx = false;
  std::string folder;
  wrapper::Arguments arguments;
  std::vector<std::string> roots;
  std::string language;
  std::string source;
  std::vector<RecordedFile> files;
  bool has_assembly = false;
  bool has_undefined_checks = false;
};

/// Takes any bytes.
[[nodiscard]] std::vector<Record> records_in(std::string_view section);

}  // namespace beagle::checking
