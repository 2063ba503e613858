#include "tests/libfuzzer/harness_folder.h"

#include <stdexcept>

#include "base/text.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;

fs::path build_harness(Engine engine, const std::string& sanitizers, const std::string& source) {
  static const TemporaryDirectory folder;
  const std::string object = folder.path() / (source + sanitizers + ".o");
  const std::string program = object + std::to_string(static_cast<int>(engine));
  const std::string flag = sanitizers.empty() ? "" : " -fsanitize=" + sanitizers;
  const std::string file = shell_word(source_path("tests/targets/" + source).native());
  std::string script = "[ -e " + object + " ] || clang -g -O1 -c -fsanitize=fuzzer-no-link" + flag + " " +
                       file + " -o " + object + " && clang " + object + flag + " ";
  const bool has_main = source == "libfuzzer_mutators.c";
  script += engine == Engine::kArchive ? shell_word(archive())
            : has_main                 ? "-fsanitize=fuzzer-no-link $(clang "
                                         "-print-runtime-dir)/libclang_rt.fuzzer_no_main-$(uname -m).a -lstdc++"
                                       : "-fsanitize=fuzzer";
  if (engine == Engine::kAflCc) script = shell_word(tool("afl-cc")) + " -O1 -fsanitize=fuzzer " + file + flag;
  if (fs::exists(program)) return program;
  const Finished compiler = run({{"bash", "-c", script + " -o " + program}});
  if (compiler.status != 0) throw std::runtime_error{"cannot build " + source + ":\n" + compiler.output()};
  return program;
}

}  // namespace

std::string archive() { return tool("../lib/beagle/libBeagleFuzzer.a"); }

HarnessFolder::HarnessFolder(Engine engine, const std::string& sanitizers, const std::string& source) {
  fs::create_symlink(build_harness(engine, sanitizers, source), folder_.path() / "h");
  fs::create_directory(folder_.path() / "corpus");
}

Finished HarnessFolder::shell(const std::string& script) const {
  const std::string prelude = R"(named() { [[ $1 == *$(sha1sum <"$1" | cut -c1-40) ]]; }
  )";
  return run({.arguments = {"bash", "-c", prelude + script},
              .directory = folder_.path(),
              .environment = {{"BIN", tool("")}, {"ARCHIVE", archive()}, {"SOURCE", source_path(".")}}});
}

std::string HarnessFolder::out(const std::string& script, int status) const {
  const Finished finished = shell(script);
  EXPECT_EQ(finished.status, status) << script << "\n" << finished.output();
  return finished.output();
}

}  // namespace beagle::test
