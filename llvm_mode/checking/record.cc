#include "llvm_mode/checking/record.h"

#include "llvm_mode/checking/record_format.h"

namespace beagle::checking {
namespace {

void read_field(Record& record, Tag tag, const std::string& text) {
  record.id = hash_contents(record.id + static_cast<char>(tag) + text);
  record.cxx |= tag == Tag::kCxx;
  record.has_assembly |= tag == Tag::kAssembly;
  record.has_undefined_checks |= tag == Tag::kUndefinedChecks;
  if (tag == Tag::kFolder) record.folder = text;
  if (tag == Tag::kArgument) record.arguments.push_back(text);
  if (tag == Tag::kRoot) record.roots.push_back(text);
  if (tag == Tag::kLanguage) record.language = text;
  if (tag == Tag::kSource) record.source = text;
  if (tag == Tag::kFile && text.size() > kHashDigits)
    record.files.push_back({text.substr(kHashDigits), text.substr(0, kHashDigits)});
}

}  // namespace

std::vector<Record> records_in(std::string_view section) {
  std::vector<Record> records;
  for (const Field& field : fields_of(section)) {
    if (field.tag == Tag::kStart) records.emplace_back();
    if (!records.empty()) read_field(records.back(), field.tag, std::string{field.text});
  }
  return records;
}

}  // namespace beagle::checking
