#include "llvm_mode/checking/events.h"

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/wire/checking.h"

namespace beagle::checking {
namespace {

void print(const std::string& text) { write_all(STDOUT_FILENO, as_bytes(text), "standard output"); }

class FuzzerEvents final : public Events {
 public:
  void building(const std::string& name, std::size_t done, std::size_t total) override {
    line(wire::kBuildingEvent, name, format("%zu %zu", done, total));
  }
  void ready(const std::string& name, const std::filesystem::path& path) override {
    line(wire::kReadyEvent, name, path.string());
  }
  void note(const std::string& name, const std::string& sentence) override {
    line(wire::kNoteEvent, name, printable(sentence));
  }
  void off(const std::string& name, const std::string& sentence) override {
    line(wire::kOffEvent, name, printable(sentence));
  }

 private:
  static void line(const std::string& event, const std::string& name, const std::string& rest) {
    print(event + ' ' + name + ' ' + rest + '\n');
  }
};

class PeopleEvents final : public Events {
 public:
  void building(const std::string& name, std::size_t done, std::size_t total) override {
    if (terminal_) {
      print(format("\r%s: building, %zu of %zu", name.c_str(), done, total));
    } else if (done == 0) {
      line(name, "building");
    }
  }
  void ready(const std::string& name, const std::filesystem::path& path) override {
    line(name, "ready in " + quote(path.string()));
  }
  void note(const std::string& name, const std::string& sentence) override { line(name, sentence); }
  void off(const std::string& name, const std::string& sentence) override {
    line(name == wire::kAllBuilds ? "No checking builds" : name + ": off", sentence, ". ");
  }

 private:
  void line(const std::string& name, const std::string& text, const char* separator = ": ") const {
    print((terminal_ ? "\r\033[K" : "") + name + separator + printable(text) + '\n');
  }

  bool terminal_ = ::isatty(STDOUT_FILENO) != 0;
};

}  // namespace

std::unique_ptr<Events> events_for_fuzzer() { return std::make_unique<FuzzerEvents>(); }
std::unique_ptr<Events> events_for_people() { return std::make_unique<PeopleEvents>(); }

}  // namespace beagle::checking
