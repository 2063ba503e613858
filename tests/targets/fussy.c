// Does what HABIT names, at the time that WHEN names: constructor, init or run. Then it reads its input, from
// the file in its first argument or from stdin, and aborts on '!'. With LOOP it is an __AFL_LOOP program,
// with HARNESS a libFuzzer harness, and with UNRESOLVED it names a function that nothing defines.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef UNRESOLVED
void defined_nowhere(void);
void never_called(void) { defined_nowhere(); }
#endif

static int is(const char* variable, const char* value) {
  return getenv(variable) != NULL && strcmp(getenv(variable), value) == 0;
}

static void* idle(void* unused) {
  pause();
  return unused;
}

static void wait_for_connection(void) {
  const struct sockaddr any_private_name = {AF_UNIX, ""};
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(listener, &any_private_name, sizeof(sa_family_t)) == 0 && listen(listener, 1) == 0)
    accept(listener, NULL, NULL);
}

static void act(const char* when) {
  if (!is("WHEN", when)) return;
  pthread_t thread;
  int ends[2];
  char line[8];
  if (is("HABIT", "close")) closefrom(3);
  if (is("HABIT", "thread")) pthread_create(&thread, NULL, idle, NULL);
  if (is("HABIT", "drop") && setuid(65534) != 0) exit(9);
  if (is("HABIT", "plug-in") && dlopen(getenv("FILE"), RTLD_LAZY) == NULL) exit(9);
  if (is("HABIT", "command") && (fgets(line, sizeof line, stdin) == NULL || line[0] != 'g')) exit(9);
  if (is("HABIT", "accept")) wait_for_connection();
  if (is("HABIT", "pipe") && pipe(ends) == 0 && read(ends[0], line, 1) < 0) exit(9);
  if (is("HABIT", "poll") && pipe(ends) == 0) poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1);
  if (is("HABIT", "sleep")) poll(NULL, 0, -1);
  if (is("HABIT", "kill once") && unlink(getenv("FILE")) == 0) {
    kill(getppid(), SIGKILL);
    pause();
  }
}

__attribute__((constructor)) static void construct(void) { act("constructor"); }

#ifdef HARNESS
int LLVMFuzzerInitialize(int* argc, char*** argv) {
  act("init");
  return *argc > 0 && *argv != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static int runs;
  act("run");
  ++runs;
  if (size > 0 && (data[0] == '!' || (data[0] == '3' && runs >= 3))) abort();
  return 0;
}

size_t LLVMFuzzerCustomCrossOver(void) { return 0; }
#else
static void run(const char* path) {
  act("run");
  const int fd = path != NULL ? open(path, O_RDONLY) : STDIN_FILENO;
  char first = 0;
  if (read(fd, &first, 1) < 0) exit(2);
  if (path != NULL) close(fd);
  if (first == '!') abort();
}

int main(int argc, char** argv) {
  act("init");
#ifdef LOOP
  __AFL_INIT();
  while (__AFL_LOOP(100))
#endif
    run(argc > 1 ? argv[1] : NULL);
}
#endif
