// Usage: awkward_calls memory|files|descriptors [LIMIT]. Each four bytes of stdin make one call, and the
// coverage spells out a digest of all that the calls gave, addresses included. LIMIT is on descriptors.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  kPage = 4096,
  kBlocks = 6,
  kReadWrite = PROT_READ | PROT_WRITE,
  kZeroes = MAP_PRIVATE | MAP_ANONYMOUS
};

/// A block stays listed after it is unmapped.
static struct Block {
  char* start;
  size_t size;
} blocks[kBlocks];
static char* heap;
static void* library;
static const char* library_code;
static uint64_t digest;
static volatile int sink;

static long note(long result) {
  digest = (digest ^ digest >> 31 ^ (uint64_t)(result == -1 ? -errno : result)) * 0x9e3779b97f4a7c15;
  return result;
}

static void map(struct Block* block, size_t size, int protection) {
  *block = (struct Block){(char*)note((long)mmap(NULL, size, protection, kZeroes, -1, 0)), size};
}

/// Stale blocks may have been reused by others of them, but never by what the program itself needs.
static void call_on_memory(const unsigned char* bytes) {
  static const size_t kPages[] = {1, 3, 32, 49, 64, 150, 256, 1024};
  struct Block* block = &blocks[bytes[1] % kBlocks];
  const size_t size = kPages[bytes[2] % 8] * kPage;
  char* page = block->start + (bytes[3] % 4) * (block->size / kPage - 1) / 3 * kPage;
  switch (bytes[0] % 16) {
    case 0:
    case 1:
    case 2:
      return map(block, size, bytes[3] < 16 ? PROT_READ : kReadWrite);
    case 3:
    case 4:
      note(munmap(block->start, block->size));
      return;
    case 5:
      note(munmap(page, kPage));
      return;
    case 6:
    case 7: {
      char* moved =
          (char*)note((long)mremap(block->start, block->size, size, bytes[3] < 32 ? 0 : MREMAP_MAYMOVE));
      if (moved != MAP_FAILED) blocks[bytes[3] % kBlocks] = (struct Block){moved, size};
      return;
    }
    case 8:
    case 9:
      note(*(volatile char*)page);
      return;
    case 10:
    case 11:
      note(++*(volatile char*)page);
      return;
    case 12:
    case 13:
      note(brk(heap + (bytes[1] < 8 ? 9000 : bytes[1] < 40 ? 800 : bytes[1] % 16) * kPage));
      return;
    case 14:
      note(++*(volatile char*)(heap + (bytes[1] < 32 ? 700 + bytes[1] % 3 : bytes[1] % 10) * kPage));
      return;
    default:
      if (bytes[1] < 128) {
        note(*(const volatile char*)library_code);
      } else if (library != NULL) {
        note(dlclose(library));
        library = NULL;
      }
  }
}

/// Few calls change what is mapped, so that runs often repeat each other's. Pointers stay after they are
/// stale.
static void call_on_files(const unsigned char* bytes) {
  static int* variable;
  static char* file;
  switch (bytes[0] % 16) {
    case 0:
    case 1:
    case 2:
    case 3:
      if (library == NULL) library = dlopen("libm.so.6", RTLD_NOW);
      variable = (int*)note((long)dlsym(library, "signgam"));
      library_code = (char*)note((long)dlsym(library, "sin"));
      return;
    case 4:
      if (library != NULL) note(dlclose(library));
      library = NULL;
      return;
    case 5: {
      char text[] = "ab", converted[8] = {0}, *from = text, *to = converted;
      note((long)iconv(iconv_open(bytes[1] < 200 ? "UTF-16" : "EUC-JP", "UTF-8"), &from, &(size_t){2}, &to,
                       &(size_t){sizeof converted}));
      note(converted[0] * 256 + converted[2]);
      return;
    }
    case 6:
      file = (char*)note((long)mmap(NULL, 2 * kPage, PROT_READ, MAP_PRIVATE, open("/bin/sh", O_RDONLY), 0));
      return;
    case 7:
      if (file == NULL) return;
      note(bytes[1] < 128 ? mprotect(file, kPage, kReadWrite) : munmap(file, (1 + bytes[1] % 2) * kPage));
      return;
    case 8:
    case 9:
      if (file != NULL) note(bytes[1] < 128 ? ++*(volatile char*)file : *(volatile char*)file);
      return;
    case 10:
      if (bytes[1] < 64) map(&blocks[0], (bytes[1] < 32 ? 1 : 64) * kPage, kReadWrite);
      return;
    case 11:
      if (library_code == NULL) return;
      if (bytes[1] < 64) note(mprotect((void*)((uintptr_t)library_code & -kPage), kPage, kReadWrite));
      note(bytes[1] < 96 ? ++*(volatile char*)library_code : *(const volatile char*)library_code);
      return;
    default:
      if (variable != NULL) note(++*variable);
  }
}

static int descriptor(unsigned char byte) {
  static const int kHigh[] = {23, 24, 127, 128, 196, 197, 300, 5000};
  return byte < 240 ? byte % 7 : kHigh[byte % 8];
}

static void call_on_descriptors(const unsigned char* bytes) {
  static const char* const kPaths[] = {"/dev/null",   "/dev/zero",  "/bin/sh",
                                       "/etc/passwd", "/dev/stdin", "/dev/stderr"};
  const int fd = descriptor(bytes[1]);
  char text[32] = {0};
  struct stat status = {0};
  switch (bytes[0] % 16) {
    case 0:
    case 1:
    case 2:
      note(open(kPaths[bytes[2] % 6], O_RDONLY));
      return;
    case 3:
      snprintf(text, sizeof text, bytes[2] % 2 ? "/dev/fd/%d" : "/proc/self/fd/%d", fd);
      note(open(text, O_RDONLY));
      return;
    case 4:
    case 5:
      note(close(fd));
      return;
    case 6:
      for (int count = bytes[2] < 32 ? bytes[2] * 5 : 1; count > 0; --count) note(dup(fd));
      return;
    case 7:
      note(dup2(fd, descriptor(bytes[2])));
      return;
    case 8:
      note(dup3(fd, descriptor(bytes[2]), bytes[3] < 32 ? 1 : O_CLOEXEC));
      return;
    case 9:
      note(fcntl(fd, F_DUPFD, descriptor(bytes[2])));
      return;
    case 10:
      note(fcntl(fd, F_GETFD));
      return;
    case 11:
      note(syscall(SYS_close_range, fd, bytes[2] < 128 ? ~0U : (unsigned)descriptor(bytes[2]), 0));
      return;
    case 12:
      note(lseek(fd, bytes[2] % 8, bytes[3] % 2 ? SEEK_SET : SEEK_CUR));
      return;
    case 13:
      note(fstat(fd, &status));
      note(status.st_size);
      return;
    default:
      note(read(fd, text, 2));
      note(text[0] * 256 + text[1]);
  }
}

#define SPELL(bit) \
  if (digest >> (63 - (bit)) & 1) sink = bit;
#define SPELL_FOUR(bit) SPELL(bit) SPELL((bit) + 1) SPELL((bit) + 2) SPELL((bit) + 3)

int main(int argc, char** argv) {
  const int on_memory = strcmp(argv[1], "memory") == 0;
  if (on_memory) {
    library = dlopen("libresolv.so.2", RTLD_NOW);
    library_code = library != NULL ? dlsym(library, "ns_get16") : NULL;
    if (library_code == NULL) abort();
    for (int index = 0; index < kBlocks; ++index) {
      map(&blocks[index], (size_t)(index * 20 + 1) * kPage, kReadWrite);
      blocks[index].start[0] = (char)index;
    }
    heap = sbrk(8 * kPage);
    heap[5 * kPage] = 5;
  }
  if (argc > 2 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){atoi(argv[2]), atoi(argv[2])}) != 0) abort();
  unsigned char input[64];
  const ssize_t size = read(0, input, sizeof input);
  for (ssize_t at = 0; at + 4 <= size; at += 4)
    (on_memory ? call_on_memory : *argv[1] == 'f' ? call_on_files : call_on_descriptors)(input + at);
  SPELL_FOUR(0) SPELL_FOUR(4) SPELL_FOUR(8) SPELL_FOUR(12) _exit(0);
}
