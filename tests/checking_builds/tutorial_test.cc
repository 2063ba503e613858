#include <gmock/gmock.h>

#include "tests/checking_builds/project.h"

namespace beagle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// apt gets source lists of its own, as for the benchmarks, so that the machine's need none.
TEST(Tutorial, ItsCommandsTakeAProgramFromSourceToAFixedBug) {
  const Project project{"tutorial"};
  const std::string apt = R"sh(BENCH_WORK=$(dirname "$(command -v afl-cc)")/../debian
      . "$SOURCE/bench/programs.sh"; . "$SOURCE/bench/packages.sh"; unset AFL_SANITIZERS
      )sh";
  if (const Finished fetched = project.shell(apt + R"(set -e; mkdir -p "$BENCH_WORK"; fetch discount)");
      fetched.status != 0)
    GTEST_SKIP() << "Debian's sources cannot be had: " << fetched.err;
  const Finished followed = project.shell(apt + R"sh(apt-get() (unset -f apt-get; private_apt "$@")
      sed -n '/^```sh$/,/^```$/{/^```/!p}' "$SOURCE/docs/tutorial.md" >commands; set -e; . ./commands)sh");
  EXPECT_EQ(followed.status, 0) << followed.output();
  EXPECT_THAT(followed.out, AllOf(HasSubstr("high    heap-buffer-overflow (write) in external_codefmt"),
                                  HasSubstr("gone    heap-buffer-overflow (write) in external_codefmt"),
                                  HasSubstr("The page is out/report.html")));
}

}  // namespace
}  // namespace beagle::test
