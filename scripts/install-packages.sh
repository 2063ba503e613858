#!/usr/bin/env bash
# Installs the Debian packages that a job needs and this machine lacks, and says which. Where it cannot
# install, it prints the list and fails.
#
# Usage: scripts/install-packages.sh build|checks|test|lint|cluster|cross...
set -euo pipefail

LLVM_CONFIG=${LLVM_CONFIG:-llvm-config}

packages_for() {
  case $1 in
    build) echo make llvm clang llvm-dev ;;
    checks) echo libclang-rt-dev ;;
    test) echo libclang-rt-dev libgtest-dev libgmock-dev git dpkg-dev afl++ cmake pkgconf meson ninja-build libtool-bin gcc g++ chromium qemu-user lld libc6-dev-arm64-cross ;;
    lint) echo clang-format clang-tidy shellcheck libjpeg-dev libyaml-cpp-dev libmodplug-dev libmxml-dev liblua5.4-dev libarchive-dev ;;
    cross) echo libstdc++-12-dev-arm64-cross binutils-aarch64-linux-gnu ;;
    cluster) echo slurm-wlm munge iproute2 ;;
    *) echo "Unknown job '$1'. The jobs are build, checks, test, lint, cluster and cross." >&2 && return 1 ;;
  esac
}

llvm() { "$LLVM_CONFIG" "$@" 2>/dev/null; }
clang() { "$(llvm --bindir)/clang" "$@" 2>/dev/null; }
has_header() { clang -x c++ -E - <<<$'#if !__has_include(<'"$1"$'>)\n#error\n#endif' >/dev/null; }
has_system_command() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; }

# Looks for what a package provides, so that another LLVM or another distribution will do as well.
is_present() {
  case $1 in
    llvm) llvm --version >/dev/null ;;
    clang) clang --version >/dev/null ;;
    afl++) [[ -x /usr/bin/afl-clang-fast ]] ;;
    qemu-user) command -v qemu-x86_64 >/dev/null && command -v qemu-aarch64 >/dev/null ;;
    ninja-build) command -v ninja >/dev/null ;;
    libtool-bin) command -v libtool >/dev/null ;;
    dpkg-dev) command -v dpkg-source >/dev/null ;;
    lld) command -v ld.lld >/dev/null ;;
    libc6-dev-arm64-cross) [[ -e /usr/aarch64-linux-gnu/lib/Scrt1.o ]] ;;
    libstdc++-12-dev-arm64-cross) [[ -d /usr/aarch64-linux-gnu/include/c++ ]] ;;
    binutils-aarch64-linux-gnu) command -v aarch64-linux-gnu-ld >/dev/null ;;
    llvm-dev) [[ -e $(llvm --includedir)/llvm/Pass.h ]] ;;
    libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.asan*" >/dev/null ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libjpeg-dev) has_header jpeglib.h ;;
    libyaml-cpp-dev) has_header yaml-cpp/yaml.h ;;
    libmodplug-dev) has_header libmodplug/modplug.h ;;
    liblua5.4-dev) has_header lua5.4/lua.h ;;
    libarchive-dev) has_header archive.h ;;
    libmxml-dev) has_header mxml.h ;;
    slurm-wlm) has_system_command slurmctld && has_system_command slurmd && command -v sbatch >/dev/null ;;
    munge) has_system_command munged ;;
    iproute2) has_system_command ip ;;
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

# Debian starts a daemon when it is installed, and at every boot. The tests start private ones instead.
hold_back_daemons() {
  local service policy=/usr/sbin/policy-rc.d status=0
  new_services=()
  for service in munge slurmctld slurmd; do
    [[ -e /etc/init.d/$service ]] || new_services+=("$service")
  done
  ((${#new_services[@]} > 0)) || return 0
  if [[ -e $policy ]]; then
    "$policy" "${new_services[0]}" start >/dev/null 2>&1 || status=$?
    ((status == 101)) || give_up "Packages are missing, and $policy would let their daemons start."
    trap disable_new_services EXIT
  else
    trap 'disable_new_services; "${as_root[@]}" rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin "$policy"
  fi
}

disable_new_services() {
  local service
  for service in "${new_services[@]}"; do
    [[ -e /etc/init.d/$service ]] || continue
    "${as_root[@]}" /usr/sbin/update-rc.d "$service" disable || echo "$service may start at the next boot." >&2
  done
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
as_root=()
if (($(id -u) != 0)); then
  command -v sudo >/dev/null || give_up "Packages are missing, and installing needs root or sudo."
  # Without a terminal nobody could type the password.
  if [[ -t 0 ]]; then as_root=(sudo); else as_root=(sudo -n); fi
fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
[[ " ${missing[*]} " != *" slurm-wlm "* && " ${missing[*]} " != *" munge "* ]] || hold_back_daemons

echo "Installing missing packages: ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null || give_up "The packages could not be installed."
find_missing
((${#missing[@]} == 0)) || give_up "Packages are still missing for the LLVM that '$LLVM_CONFIG' names."
