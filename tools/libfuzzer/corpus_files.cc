#include "tools/libfuzzer/corpus_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/sha1.h"
#include "base/text.h"
#include "tools/cli/inputs.h"
#include "tools/libfuzzer/request.h"

namespace beagle::libfuzzer {

namespace fs = std::filesystem;

std::vector<fs::path> corpus_files(std::span<const fs::path> folders) {
  std::vector<std::pair<std::uintmax_t, fs::path>> sized;
  for (const fs::path& folder : folders) {
    const std::size_t before = sized.size();
    for (fs::path& file : files_below(folder)) {
      std::error_code gone;
      if (const std::uintmax_t size = fs::file_size(file, gone); !gone && size > 0)
        sized.emplace_back(size, std::move(file));
    }
    say(format("INFO: %8zu files found in %s", sized.size() - before, printable(folder.native()).c_str()));
  }
  std::ranges::stable_sort(sized, {}, [](const auto& each) { return each.first; });
  std::vector<fs::path> files;
  files.reserve(sized.size());
  for (auto& [size, file] : sized) files.push_back(std::move(file));
  return files;
}

Bytes read_start(const fs::path& file, std::size_t limit) {
  const UniqueFd fd{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!fd && errno == ENOENT) return {};
  const std::string action = "read " + quote(file.native());
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) < 0) throw system_failure(action);
  Bytes bytes(std::min(limit, static_cast<std::size_t>(status.st_size)));
  bytes.resize(static_cast<std::size_t>(
      check(retry_on_signal([&] { return ::read(fd.get(), bytes.data(), bytes.size()); }), action)));
  return bytes;
}

void write_public_file(const fs::path& file, ByteView bytes) {
  static const mode_t kMode = [] {
    const mode_t mask = ::umask(0);
    ::umask(mask);
    return 0666 & ~mask;
  }();
  write_output(file, bytes);
  // Failing leaves it private, as some file systems must.
  if (std::error_code error; fs::is_regular_file(fs::symlink_status(file, error)))
    ::chmod(file.c_str(), kMode);
}

fs::path add_to_corpus(const fs::path& folder, ByteView bytes) {
  fs::path file = folder / sha1(bytes);
  write_public_file(file, bytes);
  return file;
}

}  // namespace beagle::libfuzzer
