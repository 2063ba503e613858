#!/usr/bin/env bash
# Installs the Debian packages that a job needs and this machine lacks, and says which. Where it cannot
# install, it prints the list and fails.
#
# Usage: scripts/install-packages.sh build|test|lint...
set -euo pipefail

LLVM_CONFIG=${LLVM_CONFIG:-llvm-config}

packages_for() {
  case $1 in
    build) echo make llvm clang llvm-dev ;;
    test) echo libclang-rt-dev libgtest-dev libgmock-dev afl++ cmake gcc g++ chromium qemu-user lld libc6-dev-arm64-cross ;;
    lint) echo clang-format clang-tidy shellcheck libjpeg-dev libyaml-cpp-dev ;;
    *) echo "Unknown job '$1'. The jobs are build, test and lint." >&2 && return 1 ;;
  esac
}

llvm() { "$LLVM_CONFIG" "$@" 2>/dev/null; }
clang() { "$(llvm --bindir)/clang" "$@" 2>/dev/null; }
has_header() { clang -x c++ -E - <<<$'#if !__has_include(<'"$1"$'>)\n#error\n#endif' >/dev/null; }

# Looks for what a package provides, so that another LLVM or another distribution will do as well.
is_present() {
  case $1 in
    llvm) llvm --version >/dev/null ;;
    clang) clang --version >/dev/null ;;
    afl++) [[ -x /usr/bin/afl-clang-fast ]] ;;
    qemu-user) command -v qemu-x86_64 >/dev/null && command -v qemu-aarch64 >/dev/null ;;
    lld) command -v ld.lld >/dev/null ;;
    libc6-dev-arm64-cross) [[ -e /usr/aarch64-linux-gnu/lib/Scrt1.o ]] ;;
    llvm-dev) [[ -e $(llvm --includedir)/llvm/Pass.h ]] ;;
    libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.asan*" >/dev/null ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libjpeg-dev) has_header jpeglib.h ;;
    libyaml-cpp-dev) has_header yaml-cpp/yaml.h ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

find_missing() {
  missing=()
  for package in "${wanted[@]}"; do
    is_present "$package" || missing+=("$package")
  done
}

give_up() {
  echo "$1 Install them, then try again. On Debian, as root:" >&2
  echo "  apt-get install ${missing[*]}" >&2
  exit 1
}

wanted=()
for job in "$@"; do
  list=$(packages_for "$job")
  read -ra packages <<<"$list"
  wanted+=("${packages[@]}")
done
find_missing
((${#missing[@]} > 0)) || exit 0

command -v apt-get >/dev/null || give_up "Packages are missing, and this system has no apt-get."
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if (($(id -u) != 0)); then
  command -v sudo >/dev/null || give_up "Packages are missing, and installing needs root or sudo."
  # Without a terminal nobody could type the password.
  if [[ -t 0 ]]; then apt=(sudo "${apt[@]}"); else apt=(sudo -n "${apt[@]}"); fi
fi

echo "Installing missing packages: ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || give_up "The packages could not be installed."
find_missing
((${#missing[@]} == 0)) || give_up "Packages are still missing for the LLVM that '$LLVM_CONFIG' names."
