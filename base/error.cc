#include "base/error.h"

#include <cstring>
#include <filesystem>
#include <utility>

#include "base/text.h"

namespace beagle {
namespace {

const char* remedy_for(int error_number) {
  switch (error_number) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
      return "Check the path.";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Check the permissions, or choose another place.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space, then run the same command again.";
    case ENOMEM:
    case EAGAIN:
    case EMFILE:
    case ENFILE:
      return "Close other programs or raise the limits that 'ulimit -a' shows, then try again.";
    default:
      return "Correct that, then run the same command again.";
  }
}

}  // namespace

std::string one_line(const Diagnosis& diagnosis) {
  std::string line = diagnosis.problem;
  for (const std::string& part : {diagnosis.cause, diagnosis.remedy}) {
    if (!part.empty()) line += ' ' + part;
  }
  return line;
}

UserError::UserError(Diagnosis diagnosis) : diagnosis_{std::move(diagnosis)}, text_{diagnosis_.problem} {
  if (!diagnosis_.cause.empty()) text_ += "\n" + diagnosis_.cause;
  if (!diagnosis_.remedy.empty()) text_ += "\n" + diagnosis_.remedy;
}

UserError system_failure(std::string_view action, int error_number) {
  return UserError{{
      .problem = "Cannot " + std::string{action} + ".",
      .cause = std::string{"The system says: "} + std::strerror(error_number) + ".",
      .remedy = remedy_for(error_number),
  }};
}

Diagnosis diagnose_current_exception() {
  try {
    throw;
  } catch (const UserError& error) {
    return error.diagnosis();
  } catch (const std::filesystem::filesystem_error& error) {
    return system_failure("use " + quote(error.path1().string()), error.code().value()).diagnosis();
  } catch (const std::bad_alloc&) {
    return system_failure("allocate memory", ENOMEM).diagnosis();
  } catch (const std::exception& error) {
    return {.problem = "Internal error: " + printable(error.what()),
            .cause = "This is a fault in Beagle.",
            .remedy = "Please report it, with the command that you ran."};
  }
}

}  // namespace beagle
