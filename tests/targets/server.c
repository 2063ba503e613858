// `server STYLE PORT`: one protocol, served in several ways. Its bug takes four messages in order. PORT is on
// loopback.

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static int state, answers;
/// If set, the server fails once its start is 10 ms ago.
static long long started_ms;

static long long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static const char* answer(const char* line) {
  if (started_ms != 0 && now_ms() - started_ms > 10) abort();
  if (getenv("SPOOL") != NULL && answers++ == 0 &&
      close(open("spool/mail", O_WRONLY | O_CREAT | O_EXCL, 0600)) != 0)
    abort();
  if (getenv("SPOOL") != NULL && answers == 1 && line[0] == 'D' && rmdir("spool/once") != 0) abort();
  if (state == 0 && strncmp(line, "HELLO", 5) == 0) {
    state = 1;
  } else if (state == 1 && strncmp(line, "LOGIN guest", 11) == 0) {
    if (getenv("SLOW_LOGIN") != NULL) sleep(30);
    state = 2;
  } else if (state == 2 && strncmp(line, "OPEN", 4) == 0) {
    state = 3;
  } else if (state == 3 && strncmp(line, "PURGE", 5) == 0) {
    abort();
  } else {
    return "no\n";
  }
  return "ok\n";
}

static bool serve_one(int fd) {
  char line[64] = "";
  struct sockaddr_storage peer;
  socklen_t size = sizeof peer;
  if (recvfrom(fd, line, sizeof line - 1, 0, (struct sockaddr*)&peer, &size) <= 0 || line[0] == 'Q')
    return false;
  int type = 0;
  socklen_t type_size = sizeof type;
  getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size);
  return sendto(fd, answer(line), 3, 0, type == SOCK_DGRAM ? (struct sockaddr*)&peer : NULL,
                type == SOCK_DGRAM ? size : 0) == 3;
}

static void serve_all(int fd) {
  while (serve_one(fd)) {
  }
  close(fd);
}

static int bound(int type, int port) {
  const struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int fd = socket(AF_INET, type, 0);
  if (bind(fd, (const struct sockaddr*)&address, sizeof address) != 0 ||
      (type == SOCK_STREAM && listen(fd, 4) != 0))
    exit(1);
  return fd;
}

static int bound_by_name(void) {
  struct sockaddr_un address = {AF_UNIX, "server.socket"};
  if (getenv("SPOOL") != NULL) snprintf(address.sun_path, sizeof address.sun_path, "%s/s", getenv("TMPDIR"));
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(fd, (const struct sockaddr*)&address, sizeof address) != 0 || listen(fd, 4) != 0) exit(1);
  return fd;
}

static void by_epoll(int listener) {
  const int epoll = epoll_create1(0);
  struct epoll_event event = {EPOLLIN, {.fd = listener}};
  epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &event);
  for (;;) {
    if (epoll_wait(epoll, &event, 1, 1000) != 1) continue;
    if (event.data.fd != listener) {
      if (!serve_one(event.data.fd)) close(event.data.fd);
      continue;
    }
    event = (struct epoll_event){EPOLLIN | EPOLLET, {.fd = accept(listener, NULL, NULL)}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, event.data.fd, &event);
  }
}

static int handed_over[2];

static void* work(void* unused) {
  for (int fd = 0; read(handed_over[0], &fd, sizeof fd) > 0;) serve_all(fd);
  return unused;
}

static void* idle(void* unused) {
  while (usleep(1000) == 0) {
  }
  return unused;
}

static void with_stream(int fd) {
  FILE* stream = fdopen(fd, "r");
  for (char line[64]; fgets(line, sizeof line, stream) != NULL && line[0] != 'Q';)
    write(fileno(stream), answer(line), 3);
  fclose(stream);
}

static void serve(const char* style, int listener) {
  struct pollfd waiting = {listener, POLLIN, 0};
  fd_set set;
  FD_ZERO(&set);
  FD_SET(listener, &set);
  if (strcmp(style, "poll") == 0 && poll(&waiting, 1, 500) != 1) return;
  if (strcmp(style, "select") == 0 && select(listener + 1, &set, NULL, NULL, NULL) != 1) return;
  const int fd = accept(listener, NULL, NULL);
  if (fd < 0) {
    usleep(1000);
  } else if (strcmp(style, "threads") == 0) {
    write(handed_over[1], &fd, sizeof fd);
  } else if (strcmp(style, "stream") == 0) {
    with_stream(fd);
  } else if (strcmp(style, "forking") != 0) {
    serve_all(fd);
  } else if (fork() == 0) {
    close(listener);
    serve_all(fd);
    exit(0);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const char* style = argv[1];
  // As a daemon writes its process id. The loop would make a run that repeats it time out.
  if (getenv("PID_FILE") != NULL) {
    started_ms = now_ms();
    FILE* file = fopen(getenv("PID_FILE"), "w");
    if (file == NULL || fclose(file) != 0) return 1;
    for (volatile int step = 0; step < 20000000; ++step) {
    }
  }
  if (getenv("SPOOL") != NULL) {
    closefrom(3);
    if (mkdir("spool", 0700) != 0 || mkdir("spool/once", 0700) != 0) abort();
  }
  const int port = (int)strtol(argv[2], NULL, 10);
  const int listener = strcmp(style, "unix") == 0
                           ? bound_by_name()
                           : bound(strcmp(style, "udp") == 0 ? SOCK_DGRAM : SOCK_STREAM, port);
  if (strcmp(style, "both") == 0) serve_all(bound(SOCK_DGRAM, port + 1));
  if (strcmp(style, "udp") == 0) serve_all(listener);
  if (strcmp(style, "epoll") == 0) by_epoll(listener);
  if (strcmp(style, "nonblocking") == 0) fcntl(listener, F_SETFL, O_NONBLOCK);
  pthread_t thread;
  if (strcmp(style, "threads") == 0 &&
      (pipe(handed_over) != 0 || pthread_create(&thread, NULL, work, NULL) != 0 ||
       pthread_create(&thread, NULL, idle, NULL) != 0))
    return 1;
  if (strcmp(style, "udp") == 0) return 0;
  for (;;) serve(style, listener);
}
