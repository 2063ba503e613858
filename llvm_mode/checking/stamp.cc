#include "llvm_mode/checking/stamp.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/record_format.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStampFile = "checking-build.txt";
constexpr std::string_view kFrom = "from ";
constexpr std::string_view kNote = "note ";
constexpr std::string_view kDoubt = "doubt ";

}  // namespace

Stamp::Stamp(const Program& program) {
  for (const Binary& binary : program.own)
    lines_.push_back(std::string{kFrom} + hash_contents(binary.file.bytes()) + ' ' + printable(binary.name));
}

void Stamp::write(const fs::path& folder, const Remarks& remarks) const {
  std::ofstream file{folder / kStampFile};
  for (const std::string& line : lines_) file << line << '\n';
  for (const std::string& note : remarks.notes) file << kNote << note << '\n';
  if (!remarks.doubt.empty()) file << kDoubt << remarks.doubt << '\n';
  if (!file.flush()) throw system_failure("write " + quote((folder / kStampFile).string()));
}

std::optional<Remarks> Stamp::read(const fs::path& folder) const {
  const std::vector<std::string> lines = split(MappedFile{folder / kStampFile}.bytes(), '\n');
  if (!std::ranges::all_of(lines_, [&](const auto& line) { return std::ranges::count(lines, line) > 0; }))
    return std::nullopt;
  Remarks remarks;
  for (const std::string& line : lines) {
    if (line.starts_with(kNote)) remarks.notes.push_back(printable(line.substr(kNote.size())));
    if (line.starts_with(kDoubt)) remarks.doubt = printable(line.substr(kDoubt.size()));
  }
  const auto files =
      std::ranges::count_if(lines, [](const std::string& line) { return line.starts_with(kFrom); });
  std::error_code error;
  const auto is_binary = [](const fs::directory_entry& entry) {
    return ::access(entry.path().c_str(), X_OK) == 0 && MappedFile{entry.path()}.bytes().starts_with(ELFMAG);
  };
  if (std::count_if(fs::directory_iterator{folder, error}, {}, is_binary) < files) return std::nullopt;
  return remarks;
}

bool Stamp::marks(const fs::path& folder) { return !MappedFile{folder / kStampFile}.is_missing(); }

}  // namespace beagle::checking
