// -minimize_crash=1 and -cleanse_crash=1.

#include <array>

#include "base/scratch_folder.h"
#include "base/sha1.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/bugs/minimise.h"
#include "tools/cli/inputs.h"
#include "tools/libfuzzer/actions.h"
#include "tools/libfuzzer/reproducer.h"

namespace beagle::libfuzzer {
namespace {

namespace fs = std::filesystem;

/// The one input that the request names, and the test of whether another shows the same fault.
class FailingInput {
 public:
  FailingInput(const Request& request, const char* flag)
      : request_{request}, bytes_{read_only_input(request, flag)}, reproducer_{request, scratch_.path()} {
    const Ending ending = reproducer_.try_out(std::array{bytes_});
    if (ending.kind == Ending::Kind::kClean && !stop_requested()) {
      throw UserError{{.problem = "the input " + printable(request.inputs[0].native()) + " did not crash",
                       .cause = "It may need other flags, other sanitizer options or earlier inputs.",
                       .remedy = "Run the harness on it with the flags that it was found with."}};
    }
    signature_ = ending.signature();
    if (ending.kind != Ending::Kind::kCrash) return;
    EvaluatorOptions options = request.evaluator_options(scratch_.path());
    options.target.show_output = false;
    options.timeout = std::min<std::chrono::milliseconds>(
        options.hang_timeout,
        std::chrono::duration_cast<std::chrono::milliseconds>(4 * (Clock::now() - start_)) +
            std::chrono::milliseconds{100});
    evaluator_.emplace(options, evaluator_hooks());
    if (!crashes_quickly(bytes_)) evaluator_.reset();
  }

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }

  [[nodiscard]] bool fails_alike(ByteView input) {
    ++runs_;
    if (evaluator_ && !crashes_quickly(input)) return false;
    return reproducer_.try_out(std::array{Bytes{input.begin(), input.end()}}).signature() == signature_;
  }

  [[nodiscard]] bool keep_going() const {
    const wire::libfuzzer::Flags& flags = request_.flags;
    return !stop_requested() && (flags.runs <= 0 || runs_ < flags.runs) &&
           (flags.max_total_time == 0 || Clock::now() < start_ + std::chrono::seconds{flags.max_total_time});
  }

  /// Gives the file.
  std::string save(ByteView input) const {
    return printable(reproducer_.write_artifact("minimized-from-" + sha1(bytes_), input).native());
  }

 private:
  using Clock = std::chrono::steady_clock;

  static Bytes read_only_input(const Request& request, const char* flag) {
    if (std::error_code error; request.inputs.size() != 1 || fs::is_directory(request.inputs[0], error)) {
      throw UserError{{.problem = format("%s should be given one input file", flag),
                       .cause = "",
                       .remedy = "Name the file that the harness fails on, and no folder."}};
    }
    request.require_artifact_folder();
    return read_input(request.inputs[0]);
  }

  /// Rules out most tries at a hundredth of the price of a replay.
  bool crashes_quickly(ByteView input) {
    batch_.clear();
    batch_.add(input);
    evaluator_->run(batch_, Detail::kNovelty);
    return !batch_.results().empty() && batch_.results()[0].outcome == Outcome::kCrash;
  }

  const Request& request_;
  const Clock::time_point start_ = Clock::now();
  const Bytes bytes_;
  const ScratchFolder scratch_{fs::absolute(fs::temp_directory_path())};
  Reproducer reproducer_;
  std::string signature_;
  std::optional<Evaluator> evaluator_;
  Batch batch_;
  long runs_ = 0;
};

}  // namespace

int minimise_crash(const Request& request) {
  FailingInput input{request, "-minimize_crash"};
  say(format("CRASH_MIN: minimizing crash input: %s (%zu bytes)", quote(request.inputs[0].native()).c_str(),
             input.bytes().size()));
  const Bytes smallest = minimise(
      input.bytes(), [&](ByteView bytes) { return input.fails_alike(bytes); },
      [&] { return input.keep_going(); });
  const std::string file = input.save(smallest);
  if (stop_requested()) return interrupted();
  say(format("CRASH_MIN: failed to minimize beyond %s (%zu bytes), exiting", file.c_str(), smallest.size()));
  return 0;
}

int cleanse_crash(const Request& request) {
  if (*request.flags.exact_artifact_path == '\0') {
    throw UserError{{.problem = "-cleanse_crash has no file to write.",
                     .cause = "",
                     .remedy = "Name one with -exact_artifact_path."}};
  }
  FailingInput input{request, "-cleanse_crash"};
  constexpr std::uint8_t kBlanks[] = {' ', 0xff};
  Bytes bytes = input.bytes();
  for (std::size_t at = 0; at < bytes.size() && input.keep_going(); ++at) {
    const std::uint8_t own = bytes[at];
    const auto will_do = [&](std::uint8_t blank) {
      return (bytes[at] = blank) == own || input.fails_alike(bytes);
    };
    if (std::ranges::none_of(kBlanks, will_do)) bytes[at] = own;
  }
  input.save(bytes);
  return stop_requested() ? interrupted() : 0;
}

}  // namespace beagle::libfuzzer
