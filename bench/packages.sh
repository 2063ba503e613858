# shellcheck shell=bash
# How each package is fetched and built. A build_ function runs in the package's own build folder, with CC,
# CXX, CFLAGS and CXXFLAGS set, and takes up where an interrupted run stopped.

# Reads Debian's source lists through a private apt configuration, leaving the system's alone.
private_apt() {
  local apt=$BENCH_WORK/apt
  apt-get -q -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/parts" \
    -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

update_source_lists() {
  local apt=$BENCH_WORK/apt
  [[ -e $apt/updated ]] && return
  mkdir -p "$apt"/{parts,cache,lists/partial}
  # shellcheck disable=SC2016 # The fields are apt's, not the shell's.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || die "apt knows no Debian archive to take sources from. Run 'apt-get update' first."
  private_apt update
  touch "$apt/updated"
}

# fetch PACKAGE: unpacks it into src/PACKAGE.
fetch() (
  local downloads=$BENCH_WORK/downloads/$1 source=$BENCH_WORK/src/$1
  exec 9>"$BENCH_WORK/fetch.lock"
  flock 9
  [[ -d $source ]] && return
  update_source_lists
  rm -rf "$downloads" "$source.partial"
  mkdir -p "$downloads" "$BENCH_WORK/src"
  (cd "$downloads" && private_apt source --download-only --only-source "$1")
  # Debian's patches to the build files would need the autotools run again.
  dpkg-source --no-copy --skip-patches -x "$downloads"/*.dsc "$source.partial"
  mv "$source.partial" "$source"
)

# configure PACKAGE OPTION...
configure() {
  fetch "$1"
  [[ -e configured ]] || "$BENCH_WORK/src/$1/configure" "${@:2}"
  touch configured
}

# configure_cmake PACKAGE OPTION...: the build type "None" leaves the flags to us.
configure_cmake() {
  fetch "$1"
  [[ -e configured ]] || cmake -G 'Unix Makefiles' -DCMAKE_BUILD_TYPE=None "${@:2}" "$BENCH_WORK/src/$1"
  touch configured
}

# copy_sources PACKAGE: for one that builds only inside its own tree.
copy_sources() {
  fetch "$1"
  [[ -e copied ]] || cp -a "$BENCH_WORK/src/$1/." .
  touch copied
}

# wanted PROGRAM: whether the flavour being built has it.
wanted() { grep -qx "$1" <<<"$(programs_for "$BENCH_FLAVOUR")"; }

# own_target PROGRAM FLAG...: builds bench/targets/PROGRAM.cc, if the flavour has it.
own_target() {
  wanted "$1" || return 0
  local options
  read -ra options <<<"$CXXFLAGS"
  [[ $1 == *_harness ]] && options+=(-fsanitize=fuzzer)
  "$CXX" "${options[@]}" -I"$BENCH_WORK/src/yaml-cpp/include" -I"$BENCH_WORK/src/libjpeg-turbo" -I. \
    -c "$BENCH_SOURCE/targets/$1.cc" -o "$1.o"
  "$CXX" "${options[@]}" "$1.o" "${@:2}" -o "$1"
}

build_none() { own_target empty_harness; }

build_binutils() {
  configure binutils --disable-{shared,nls,werror,gdb,gdbserver,sim,ld,gas,gold,gprof,gprofng,libctf,plugins} \
    --disable-dependency-tracking --with-system-zlib --without-{zstd,debuginfod,msgpack}
  make MAKEINFO=true all-libiberty
  own_target demangle_harness libiberty/libiberty.a
  wanted readelf || return 0
  make MAKEINFO=true all-bfd all-opcodes configure-binutils
  make -C binutils readelf objdump size cxxfilt
  if wanted objcopy; then
    make -C binutils objcopy strip-new
    cp "$BENCH_LINKS/strip-new" "$BENCH_LINKS/strip"
  fi
}

build_jhead() {
  fetch jhead
  [[ -e makefile ]] || cp -r "$BENCH_WORK/src/jhead/." .
  mkdir -p obj
  make CC="$CC" CFLAGS="$CFLAGS" LDFLAGS="$CFLAGS" jhead
}

build_libjpeg-turbo() {
  # Hand-written SIMD would be code that no fuzzer sees.
  configure_cmake libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DWITH_SIMD=OFF
  make djpeg-static
  cp "$BENCH_LINKS/djpeg-static" "$BENCH_LINKS/djpeg"
  own_target jpeg_harness libjpeg.a
}

build_tcpdump() {
  # tcpdump's configure looks for ../libpcap. This one can read files but has no way to capture.
  mkdir -p ../libpcap
  (
    cd ../libpcap || exit
    configure libpcap --with-pcap=null --disable-{shared,dbus,rdma,bluetooth,usb,netmap} --without-libnl
    make libpcap.a pcap-config
    cp -r "$BENCH_WORK"/src/libpcap/{pcap,pcap.h,pcap-bpf.h,pcap-namedb.h} .
  )
  configure tcpdump --without-{crypto,smi,cap-ng}
  make tcpdump
}

build_libarchive() {
  configure libarchive --disable-{shared,acl,xattr,bsdcat,bsdcpio,dependency-tracking,maintainer-mode} \
    --without-{zlib,bz2lib,libb2,iconv,lz4,zstd,lzma,cng,openssl,xml2,expat}
  make bsdtar
  wanted tarlist || return 0
  local options source=$BENCH_WORK/src/libarchive/libarchive
  read -ra options <<<"$CFLAGS"
  options+=(-DHAVE_CONFIG_H -I. -I"$source")
  # It has no setting that turns the test off.
  sed 's/if (sum == check)/if (1)/' "$source/archive_read_support_format_tar.c" >unsummed.c
  "$CC" "${options[@]}" -c unsummed.c "$BENCH_SOURCE/targets/tarlist.c"
  "$CC" "${options[@]}" tarlist.o .libs/libarchive.a -o tarlist
  "$CC" "${options[@]}" tarlist.o unsummed.o .libs/libarchive.a -o tarlist_unsummed
}

build_yaml-cpp() {
  configure_cmake yaml-cpp -DYAML_BUILD_SHARED_LIBS=OFF -DYAML_CPP_BUILD_{TESTS,TOOLS,CONTRIB}=OFF
  make yaml-cpp
  own_target yaml libyaml-cpp.a
  own_target yaml_harness libyaml-cpp.a
}

# These two bring their own harnesses.

build_cjson() {
  local options
  fetch cjson
  read -ra options <<<"$CFLAGS"
  "$CC" "${options[@]}" -c "$BENCH_WORK"/src/cjson/{cJSON.c,fuzzing/cjson_read_fuzzer.c}
  "$CC" "${options[@]}" cjson_read_fuzzer.o cJSON.o -fsanitize=fuzzer -o cjson_harness
}

build_libxml2() {
  configure libxml2 --disable-{shared,dependency-tracking,maintainer-mode} --without-{python,zlib,lzma,icu,http,ftp,modules}
  make libxml2.la
  make -C fuzz xml
  cp "$BENCH_LINKS/xml" "$BENCH_LINKS/libxml2_harness"
}

# The walls: text without a dictionary, and a summed format.

# Without the libraries that open files, load code or run commands.
build_lua5.4() {
  local options
  fetch lua5.4
  read -ra options <<<"$CFLAGS"
  find "$BENCH_WORK/src/lua5.4/src" -name '*.c' ! -name 'lua*.c' ! -name 'l[io][os]lib.c' ! -name linit.c ! -name loadlib.c -print0 |
    xargs -0 -P "${BENCH_JOBS:-$(nproc)}" -n 4 "$CC" "${options[@]}" '-Dluai_makeseed(L)=0' -c
  "$CC" "${options[@]}" -I"$BENCH_WORK/src/lua5.4/src" -c "$BENCH_SOURCE/targets/lua_script.c" -o script.o
  "$CC" "${options[@]}" l*.o script.o -lm -o lua
}

build_libvorbis() {
  local options
  read -ra options <<<"$CFLAGS"
  mkdir -p ogg
  (cd ogg && configure_cmake libogg -DBUILD_TESTING=OFF -DINSTALL_DOCS=OFF && make ogg)
  fetch libvorbis
  options+=(-Iogg/include -I"$BENCH_WORK"/src/{libogg/include,libvorbis/include,libvorbis/lib})
  find "$BENCH_WORK/src/libvorbis/lib" -maxdepth 1 -name '*.c' ! -name 'vorbis*' ! -name psytune.c ! -name tone.c ! -name barkmel.c -print0 |
    xargs -0 -P "${BENCH_JOBS:-$(nproc)}" -n 4 "$CC" "${options[@]}" -c
  "$CC" "${options[@]}" -c "$BENCH_WORK/src/libvorbis/examples/decoder_example.c"
  "$CC" "${options[@]}" ./*.o ogg/libogg.a -lm -o oggdec
  "$CC" "${options[@]}" -DDISABLE_CRC -c "$BENCH_WORK/src/libogg/src/framing.c" -o ogg/unsummed.o
  "$CC" "${options[@]}" ./*.o ogg/unsummed.o ogg/libogg.a -lm -o oggdec_unsummed
}

build_discount() {
  copy_sources discount
  [[ -e configured ]] || ./configure.sh
  touch configured
  make -j1 libmarkdown
  make markdown
}

# The servers.

build_lighttpd() {
  configure_cmake lighttpd -DWITH_{PCRE2,ZLIB}=OFF
  make lighttpd
}

build_memcached() {
  [[ -e /usr/include/event.h ]] || die 'memcached needs a package: apt-get install libevent-dev'
  configure memcached --disable-{docs,coverage,dependency-tracking}
  make CFLAGS="$CFLAGS -pthread" memcached
}

build_libcoap3() {
  configure_cmake libcoap3 -DENABLE_{DTLS,TCP,DOCS}=OFF -DBUILD_SHARED_LIBS=OFF
  make coap-server
}

# The judging set.

# judging_harness SOURCE LIBRARY...: builds that file of bench/targets, with headers from the present folder.
judging_harness() {
  local name=${1%.*} compiler=$CXX options driver=-fsanitize=fuzzer
  read -ra options <<<"$CFLAGS"
  [[ $1 != *.c ]] || compiler=$CC
  if [[ $BENCH_FLAVOUR == judge-* ]]; then
    driver=run_one_file.o
    "$CC" "${options[@]}" -c "$BENCH_SOURCE/targets/run_one_file.c" -o "$driver"
  fi
  "$compiler" "${options[@]}" -I. -c "$BENCH_SOURCE/targets/$1" -o "$name.o"
  "$compiler" "${options[@]}" "$name.o" "$driver" "${@:2}" -o "$name"
}

build_audiofile() {
  configure audiofile --disable-{shared,docs,examples,flac,dependency-tracking} \
    CXXFLAGS="$CXXFLAGS -std=gnu++98" LIBS='-lstdc++ -lm'
  make -C libaudiofile
  make -C sfcommands sfconvert
}

build_indent() {
  configure indent --disable-{nls,dependency-tracking}
  make -C src AM_CFLAGS='-include locale.h -fcommon' indent
}

# A figure names its pictures, and fig2dev hands those names to converters through the shell.
build_fig2dev() {
  local options
  read -ra options <<<"$CFLAGS"
  configure fig2dev --disable-dependency-tracking --without-png ac_cv_header_zlib_h=no
  "$CC" "${options[@]}" -c "$BENCH_SOURCE/targets/no_commands.c" -o no_commands.o
  local without_commands=(CPPFLAGS='-Dpopen=refuse_popen -Dsystem=refuse_system' LIBS="$PWD/no_commands.o -lm")
  make -C fig2dev/dev "${without_commands[@]}"
  make -C fig2dev "${without_commands[@]}" fig2dev
  ! nm -u fig2dev/*.o fig2dev/dev/*.o | grep -E ' (popen|system|exec[lv]p?e?|posix_spawnp?)$' ||
    die "fig2dev can still run commands."
}

build_bc() {
  configure bc --disable-dependency-tracking --without-{readline,libedit}
  make -C lib
  # The build runs a first bc to compile the maths library; what a sanitizer says of that run must not stop it.
  MSAN_OPTIONS=halt_on_error=0:exitcode=0 make -C bc bc
}

build_giflib() {
  copy_sources giflib
  make CC="$CC" CFLAGS="$CFLAGS -std=gnu99" gif2rgb
}

build_libsndfile() {
  configure_cmake libsndfile -DBUILD_{SHARED_LIBS,TESTING,EXAMPLES}=OFF -DENABLE_{EXTERNAL_LIBS,MPEG,CPACK}=OFF
  make sndfile-info
}

build_libmodplug() {
  configure libmodplug --disable-{shared,dependency-tracking}
  make -C src
  install -D "$BENCH_WORK/src/libmodplug/src/modplug.h" libmodplug/modplug.h
  judging_harness modplug_harness.cc src/.libs/libmodplug.a
}

build_mxml() {
  copy_sources mxml
  [[ -e configured ]] || ./configure --disable-shared
  touch configured
  make libmxml.a
  judging_harness mxml_harness.c libmxml.a -lpthread
}
