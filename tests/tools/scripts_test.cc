#include <gmock/gmock.h>

#include "base/files.h"
#include "tests/support/commands.h"

// The scripts behind `make test`, run among stand-ins for the programs that they call.
namespace beagle::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Scripts : public testing::Test {
 protected:
  fs::path stand_in(const std::string& name, const std::string& body) {
    fs::path path = folder_.path() / name;
    write_text(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  /// On a machine that has make but no LLVM. Only stand-ins are on the PATH, so nothing is really installed.
  Finished install_as(const std::string& user_id) {
    stand_in("make", "");
    stand_in("id", "echo " + user_id);
    stand_in("env", R"(exec /usr/bin/env "$@")");
    return run({.arguments = {"/bin/bash", source_path("scripts/install-packages.sh"), "build"},
                .directory = folder_.path(),
                .environment = {{"PATH", folder_.path()}, {"LLVM_CONFIG", "llvm-config"}}});
  }

  TemporaryDirectory folder_;
};

TEST_F(Scripts, MissingPackagesAreListedWhereTheyCannotBeInstalled) {
  const auto lists_them = EndsWith("  apt-get install llvm clang llvm-dev\n");
  EXPECT_THAT(install_as("0"), testing::FieldsAre(1, "", AllOf(HasSubstr("no apt-get"), lists_them)));
  stand_in("apt-get", "echo called");
  EXPECT_THAT(install_as("1000"), testing::FieldsAre(1, "", AllOf(HasSubstr("root or sudo"), lists_them)));
  stand_in("sudo", "exit 1");
  EXPECT_THAT(install_as("1000"), testing::FieldsAre(1, Not(HasSubstr("called")), lists_them));
}

TEST_F(Scripts, MissingPackagesAreNamedAndInstalledOnce) {
  stand_in("packaged/llvm-config", "echo \"$PWD/packaged\"");
  stand_in("packaged/clang", "");
  stand_in("packaged/llvm/Pass.h", "");
  stand_in("apt-get", R"(echo "$*" >>calls; /bin/cp packaged/llvm-config .)");
  EXPECT_THAT(install_as("0"),
              testing::FieldsAre(0, "Installing missing packages: llvm clang llvm-dev\n", ""));
  EXPECT_THAT(install_as("0"), testing::FieldsAre(0, "", ""));
  EXPECT_EQ(read_text(folder_.path() / "calls"),
            "-qq update\n-qq install -y --no-install-recommends llvm clang llvm-dev\n");
}

TEST_F(Scripts, TestsThatFailOrNeverReportAreCountedAsFailed) {
  const std::string three =
      R"sh(test "$GTEST_SHARD_INDEX" = 0 || { echo '[====] Running 0 tests from 0'; exit; }
    echo '[====] Running 3 tests from 1'; echo '[       OK ] A.a (0 ms)'; echo '[ RUN      ] A.b'; echo why; )sh";
  const auto outcome = [&](const std::string& rest) {
    return run({{source_path("scripts/run-tests.sh"), stand_in("suite", three + rest)}});
  };
  const std::string others_pass = "echo '[  SKIPPED ] A.b (0 ms)'; echo '[       OK ] A.c (0 ms)'";
  EXPECT_THAT(outcome(others_pass), testing::FieldsAre(0, EndsWith("\n2 passed, 0 failed, 1 skipped\n"), ""));
  EXPECT_THAT(outcome(others_pass + "; exit 1"), testing::FieldsAre(1, HasSubstr("2 passed, 1 failed"), ""));
  EXPECT_THAT(outcome("kill -KILL $$"),
              testing::FieldsAre(1, AllOf(HasSubstr("why"), EndsWith("\n1 passed, 2 failed\n")), testing::_));
}

}  // namespace
}  // namespace beagle::test
