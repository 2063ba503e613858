#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace beagle {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const UniqueFd file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  missing_ = false;
  if (status.st_size == 0) return;
  size_ = static_cast<std::size_t>(status.st_size);
  void* const memory = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (memory == MAP_FAILED) throw system_failure("read " + quote(path.string()));
  memory_.reset(static_cast<char*>(memory), [size = size_](char* start) { ::munmap(start, size); });
}

}  // namespace beagle
