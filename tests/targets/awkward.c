// Usage: awkward HABIT [FILE]. Each habit aborts if it finds a trace of an earlier run, and then leaves as
// many traces as it can. Whatever the habit, an input that starts with "BUG" writes through a null pointer.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <iconv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char* path;
static unsigned char input[64];
static size_t input_size;
static int* volatile nowhere;
static void* volatile sink;
static char* start_up_heap;
static int start_up_fd;

static void expect(int holds) {
  if (!holds) abort();
}

static void crash_if_asked(const unsigned char* bytes) {
  if (input_size >= 3 && memcmp(bytes, "BUG", 3) == 0) *nowhere = 1;
}

static void counter(void) {
  static int calls;
  static __thread int thread_calls;
  expect(calls++ == 0 && thread_calls++ == 0);
}

static void leak_memory(void) {
  const size_t sizes[] = {24, 4000, input[3] < 32 ? 100000 : 8, 100000, input[3] < 8 ? 300000 : 8};
  for (size_t index = 0; index < sizeof sizes / sizeof *sizes; ++index) {
    char* block = calloc(1, sizes[index]);
    sink = block;
    expect(block != NULL && ((volatile char*)block)[sizes[index] - 1] == 0);
    ((volatile char*)block)[sizes[index] - 1] = 1;
  }
}

static void leak_descriptors(void) {
  expect(open("/dev/zero", O_RDONLY) == 4 && dup(0) == 5 && open(path, O_RDONLY) == 6);
  expect(dup2(4, 1) == 1 && fcntl(40, F_GETFD) < 0 && dup2(4, 40) == 40);
}

static void inherited_offset(void) {
  char magic[4];
  expect(read(start_up_fd, magic, 4) == 4 && memcmp(magic, "\177ELF", 4) == 0 && close(start_up_fd) == 0);
}

static void options(void) {
  char* words[] = {"x", "-a", "-b", "value", NULL};
  expect(getopt(4, words, "ab:") == 'a');
  expect(getopt(4, words, "ab:") == 'b' && strcmp(optarg, "value") == 0);
}

static void locale(void) {
  expect(strcmp(setlocale(LC_ALL, NULL), "C") == 0);
  if (input[3] < 8) expect(setlocale(LC_ALL, "C.UTF-8") != NULL && MB_CUR_MAX > 1);
}

static void local_time(void) {
  const time_t day = (time_t)86400 * 400;
  expect(localtime(&day)->tm_year == 71);
}

static void at_exit(void) {
  static int calls;
  expect(calls++ == 0);
  crash_if_asked(input);
}

static void exit_handler(void) {
  expect(atexit(at_exit) == 0);
  exit(3);
}

static void environment(void) {
  expect(getenv("AWKWARD") == NULL && getenv("PATH") != NULL);
  expect(setenv("AWKWARD", "1", 1) == 0 && unsetenv("PATH") == 0);
}

static void folder(void) {
  char now[4096];
  expect(getcwd(now, sizeof now) != NULL && strcmp(now, "/dev") != 0 && chdir("/dev") == 0);
  expect(umask(0707) != 0707);
}

static void rounding(void) { expect(fegetround() == FE_TONEAREST && fesetround(FE_UPWARD) == 0); }

static sigjmp_buf escape;
static volatile sig_atomic_t caught;

static void note(int signal) { caught = signal; }

static void jump_out(int signal) { siglongjmp(escape, signal); }

static void timer(void) {
  expect(alarm(100) == 0 && signal(SIGALRM, note) == SIG_DFL);
  if (input[3] != 0) return;
  const struct itimerval soon = {{0, 50}, {0, 50}};
  expect(setitimer(ITIMER_REAL, &soon, NULL) == 0);
  while (caught == 0) pause();
}

static void handlers(void) {
  sigset_t all;
  sigset_t before;
  expect(signal(SIGUSR1, note) == SIG_DFL && signal(SIGSYS, SIG_IGN) == SIG_DFL);
  expect(raise(SIGUSR1) == 0 && caught == SIGUSR1);
  expect(signal(SIGUSR2, jump_out) == SIG_DFL);
  if (sigsetjmp(escape, 0) == 0) raise(SIGUSR2);
  sigfillset(&all);
  expect(sigprocmask(SIG_BLOCK, &all, &before) == 0 && !sigismember(&before, SIGSEGV));
  expect(sigismember(&before, SIGUSR2) && !sigismember(&before, SIGUSR1));
}

static void survive_fault(void) {
  expect(signal(SIGSEGV, jump_out) == SIG_DFL);
  if (input[3] == 0 && sigsetjmp(escape, 1) == 0) *nowhere = 1;
  signal(SIGSEGV, SIG_DFL);
}

static void* in_thread(void* unused) {
  crash_if_asked(input);
  return unused;
}

static void thread(void) {
  pthread_t other;
  expect(pthread_create(&other, NULL, in_thread, NULL) == 0 && pthread_join(other, NULL) == 0);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turned = PTHREAD_COND_INITIALIZER;
static int turn;

// Waits for its turn, and hands it on.
static void* take_turn(void* own) {
  static __thread int calls;
  expect(calls++ == 0 && pthread_mutex_lock(&lock) == 0);
  while (turn != *(int*)own) pthread_cond_wait(&turned, &lock);
  if (turn++ == 2) crash_if_asked(input);
  expect(pthread_cond_broadcast(&turned) == 0 && pthread_mutex_unlock(&lock) == 0);
  return NULL;
}

static int turns[] = {0, 1, 2};
static pthread_t early_thread;

// One thread is from before the input was read.
static void pool(void) {
  take_turn(&turns[0]);
  pthread_t late;
  expect(pthread_create(&late, NULL, take_turn, &turns[1]) == 0);
  expect(pthread_join(early_thread, NULL) == 0 && pthread_join(late, NULL) == 0 && turn == 3);
}

static void* nap(void* flag) {
  usleep(100);
  *(volatile int*)flag = 1;
  return NULL;
}

static void timed_wait(void) {
  static int woken;
  pthread_t other;
  struct timespec until;
  expect(clock_gettime(CLOCK_REALTIME, &until) == 0 && pthread_create(&other, NULL, nap, &woken) == 0);
  expect(pthread_mutex_lock(&lock) == 0 && pthread_cond_timedwait(&turned, &lock, &until) == ETIMEDOUT);
  expect(pthread_join(other, NULL) == 0 && woken == 1);
}

static void* raise_flag(void* flag) {
  *(volatile int*)flag = 1;
  return NULL;
}

static void spin(void) {
  static volatile int flag;
  pthread_t other;
  expect(pthread_create(&other, NULL, raise_flag, (void*)&flag) == 0);
  while (flag == 0) {
  }
  pthread_join(other, NULL);
}

static void ask_if_ready(void) {
  const int fd = open(path, O_RDONLY);
  struct pollfd asked[] = {{fd, POLLIN, 0}, {99, POLLIN, 0}};
  expect(poll(asked, 2, -1) == 2 && asked[0].revents == POLLIN && asked[1].revents == POLLNVAL);
  fd_set set;
  FD_ZERO(&set);
  FD_SET(fd, &set);
  expect(select(fd + 1, &set, NULL, NULL, NULL) == 1 && FD_ISSET(fd, &set));
  char head[3], rest[64];
  const struct iovec pieces[] = {{head, sizeof head}, {rest, sizeof rest}};
  expect(readv(fd, pieces, 2) == (ssize_t)input_size && rest[0] == (char)input[3]);
}

static void child(void) {
  const pid_t id = fork();
  if (id == 0) _exit(7);
  int status = 0;
  expect(waitpid(id, &status, 0) == id && WEXITSTATUS(status) == 7);
}

static void rare_thread(void) {
  if (input[3] == 0) thread();
}

static void rare_child(void) {
  if (input[3] == 0) child();
}

static void quick_exit_call(void) {
  counter();
  crash_if_asked(input);
  _exit(1);
}

static void close_output(void) {
  expect(printf("text") == 4 && fclose(stdout) == 0 && close(2) == 0);
  expect(write(1, "x", 1) < 0 && errno == EBADF && open("/dev/null", O_RDONLY) == 1);
}

static void map_input(void) {
  const int fd = open(path, O_RDONLY);
  unsigned char* bytes = mmap(NULL, input_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
  expect(bytes != MAP_FAILED && memcmp(bytes, input, input_size) == 0);
  crash_if_asked(bytes);
  bytes[0] ^= 1;
}

static void rewrite_input(void) {
  struct stat status;
  expect(stat(path, &status) == 0 && (size_t)status.st_size == input_size);
  FILE* file = fopen(path, "a+");
  expect(file != NULL && fputs("more", file) >= 0 && fclose(file) == 0);
  expect(stat(path, &status) == 0 && (size_t)status.st_size == input_size + 4 && chmod(path, 0400) == 0);
}

static void delete_input(void) { expect(unlink(path) == 0 && access(path, F_OK) < 0); }

static void print(void) {
  char settings[44];
  expect(ioctl(1, 0x802c542a, settings) < 0 && errno == ENOTTY && !isatty(1));  // TCGETS2
  expect(printf("%zu\n", input_size) > 0 && fflush(stdout) == 0 && fputs("text", stderr) >= 0);
  expect(syscall(SYS_write, 1, "x", 1) == 1 && close(open(path, O_RDONLY)) == 0);
}

static void random_bytes(void) {
  unsigned long noise[2] = {0};
  expect(getrandom(noise, sizeof noise, 0) == sizeof noise && noise[0] != noise[1]);
}

static void own_system_calls(void) {
  long results[2] = {SYS_getpid, SYS_getpid};
  __asm__ volatile("xchg %%rax, %%rdx; xchg %%rax, %%rdx; syscall; neg %%rax"
                   : "+a"(results[0])
                   :
                   : "rcx", "r11");
  __asm__ volatile("xchg %%rax, %%rdx; xchg %%rax, %%rdx; syscall; mov %%eax, %%eax; add $1, %%rax"
                   : "+a"(results[1])
                   :
                   : "rcx", "r11");
  expect(results[0] == -getpid() && results[1] == getpid() + 1);
}

static void unpatchable_calls(void) {
  for (int count = 0; count < 5; ++count) {
    long result = SYS_getppid;
    __asm__ volatile("xchg %%rax, %%rdx; xchg %%rax, %%rdx; syscall; jmp 1f; 1:"
                     : "+a"(result)
                     :
                     : "rcx", "r11");
    expect(result == getppid());
  }
}

static void odd_request(void) {
  if (input[3] < 16) expect(ioctl(1, 0x7a7a) < 0);
}

static void close_everything(void) {
  expect(fcntl(start_up_fd, F_GETFD) == 0);
  for (int fd = 0; fd < 300; ++fd) close(fd);
  expect(syscall(SYS_close_range, 0, ~0U, 0) == 0 && open("/dev/null", O_RDONLY) == 0 &&
         fcntl(194, F_GETFD) < 0);
}

static void keep_identity(void) {
  expect(setresgid(-1, getgid(), -1) == 0 && setreuid(getuid(), getuid()) == 0 && setuid(getuid()) == 0);
}

static void drop_identity(void) { expect(getuid() == 0 && setuid(65534) == 0 && getuid() == 65534); }

static void free_start_up_block(void) {
  expect(start_up_heap[5000]++ == 1);
  free(input[3] < 64 ? realloc(start_up_heap, 1 << 20) : start_up_heap);
}

static void load_modules(void) {
  expect(setlocale(LC_CTYPE, "C.UTF-8") != NULL && iconv_open("UTF-16", "ISO-8859-2") != (iconv_t)-1);
}

static char large_static[100 << 20];

static void large_state(void) {
  const size_t at = input[3] < 8 ? (size_t)input[3] * 13000000 : 0;
  expect(((volatile char*)large_static)[at]++ == 0 && start_up_heap[at]++ == 1);
}

static const struct {
  const char* name;
  void (*act)(void);
} kHabits[] = {
#define HABIT(name) \
  { #name, name }
    HABIT(counter),
    HABIT(leak_memory),
    HABIT(leak_descriptors),
    HABIT(inherited_offset),
    HABIT(options),
    HABIT(locale),
    HABIT(local_time),
    HABIT(exit_handler),
    HABIT(environment),
    HABIT(folder),
    HABIT(rounding),
    HABIT(timer),
    HABIT(handlers),
    HABIT(survive_fault),
    HABIT(thread),
    HABIT(pool),
    HABIT(timed_wait),
    HABIT(spin),
    HABIT(ask_if_ready),
    HABIT(child),
    HABIT(rare_thread),
    HABIT(rare_child),
    HABIT(quick_exit_call),
    HABIT(close_output),
    HABIT(map_input),
    HABIT(rewrite_input),
    HABIT(delete_input),
    HABIT(large_state),
    HABIT(load_modules),
    HABIT(print),
    HABIT(random_bytes),
    HABIT(own_system_calls),
    HABIT(unpatchable_calls),
    HABIT(odd_request),
    HABIT(close_everything),
    HABIT(keep_identity),
    HABIT(drop_identity),
    HABIT(free_start_up_block),
};

__attribute__((constructor)) static void start_up(void) { start_up_fd = open("/proc/self/exe", O_RDONLY); }

#ifdef REFUSE_SECCOMP_FLAGS
// As gVisor does.
__attribute__((constructor)) static void refuse_seccomp_flags(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}
#endif

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (strcmp(argv[1], "large_state") == 0) {
    start_up_heap = malloc(sizeof large_static);
    expect(start_up_heap != NULL);
    memset(start_up_heap, 1, sizeof large_static);
  }
  if (strcmp(argv[1], "free_start_up_block") == 0) start_up_heap = memset(malloc(200000), 1, 200000);
  if (strcmp(argv[1], "pool") == 0) expect(pthread_create(&early_thread, NULL, take_turn, &turns[2]) == 0);
  path = argc > 2 ? argv[2] : "/dev/stdin";
  FILE* file = argc > 2 ? fopen(path, "rb") : stdin;
  expect(file != NULL);
  // Work that needs no input.
  for (const clock_t start = argc > 3 ? clock() : 0; argc > 3 && clock() < start + CLOCKS_PER_SEC / 5;) {
  }
  input_size = fread(input, 1, sizeof input, file);
  if (file != stdin) fclose(file);
  for (size_t index = 0; index < sizeof kHabits / sizeof *kHabits; ++index) {
    if (strcmp(argv[1], kHabits[index].name) != 0) continue;
    kHabits[index].act();
    crash_if_asked(input);
    return 0;
  }
  abort();
}
