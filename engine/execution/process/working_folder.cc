#include "engine/execution/process/working_folder.h"

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {

namespace fs = std::filesystem;

WorkingFolder::WorkingFolder(const fs::path& parent) : folder_{parent} { folder_.share(); }

void WorkingFolder::keep_start_up() {
  std::error_code error;
  for (fs::recursive_directory_iterator entry{path(), fs::directory_options::skip_permission_denied, error},
       end;
       !error && entry != end; entry.increment(error)) {
    kept_.insert(entry->path());
  }
  if (error) throw system_failure("list " + quote(path().native()), error.value());
}

WorkingFolder::Vacancy::Vacancy(WorkingFolder& folder) : folder_{folder} {
  for (const fs::path& entry : list_folder(folder.path())) {
    if (folder.kept_.contains(entry)) continue;
    if (!folder.aside_) folder.aside_.emplace(folder.path().parent_path());
    // One that cannot be moved is removed with the rest, which the looper's audits will show.
    moved_ |= ::rename(entry.c_str(), (folder.aside_->path() / entry.filename()).c_str()) == 0;
  }
}

WorkingFolder::Vacancy::~Vacancy() {
  if (!moved_ || !folder_.aside_) return;
  std::error_code error;
  for (fs::directory_iterator entry{folder_.aside_->path(), error}, end; !error && entry != end;
       entry.increment(error))
    fs::rename(*entry, folder_.path() / entry->path().filename(), error);
}

}  // namespace beagle
