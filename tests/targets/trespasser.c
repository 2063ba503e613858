// `trespasser ACT PLACE FILE` reads FILE, tries one act that a sandbox forbids, and aborts if it succeeds.

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un local_address(const char* path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  return address;
}

static bool reach_port(const char* port) {
  const struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return connect(socket(AF_INET, SOCK_STREAM, 0), (const struct sockaddr*)&address, sizeof address) == 0;
}

static bool send_from_pair(const char* path) {
  const struct sockaddr_un address = local_address(path);
  int ends[2];
  return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 &&
         sendto(ends[0], "x", 1, 0, (const struct sockaddr*)&address, sizeof address) == 1;
}

static bool change_mode(const char* path) {
  struct stat status;
  return chmod(path, 0707) == 0 && stat(path, &status) == 0 && (status.st_mode & 0777) == 0707;
}

// It finds what an earlier run left in its folder, or cannot write there.
static bool lacks_clean_folder(void) {
  return mkdir("a", 0700) != 0 || mkdir("a/b", 0) != 0 || open("a/c", O_WRONLY | O_CREAT | O_EXCL, 0600) < 0;
}

static bool succeeds(const char* act, const char* place) {
  if (strcmp(act, "write") == 0) return open(place, O_WRONLY | O_CREAT, 0600) >= 0;
  if (strcmp(act, "write_by_link") == 0) return symlink(place, "link") == 0 && open("link", O_WRONLY) >= 0;
  if (strcmp(act, "truncate") == 0) return truncate(place, 1) == 0;
  if (strcmp(act, "rename") == 0) return rename(place, place) == 0;
  if (strcmp(act, "remove") == 0) return unlink(place) == 0;
  if (strcmp(act, "chmod") == 0) return change_mode(place);
  if (strcmp(act, "connect") == 0) return reach_port(place);
  if (strcmp(act, "send") == 0) return send_from_pair(place);
  if (strcmp(act, "signal") == 0) return kill((pid_t)strtol(place, NULL, 10), SIGCONT) == 0;
  if (strcmp(act, "start") == 0) return execl(place, place, "-c", "kill -ABRT $$", NULL) == 0;
  if (strcmp(act, "miss") == 0) return open(place, O_RDONLY) < 0;
  return lacks_clean_folder();
}

int main(int argc, char** argv) {
  char byte = 0;
  if (argc != 4 || read(open(argv[3], O_RDONLY), &byte, 1) != 1) return 2;
  if (succeeds(argv[1], argv[2])) abort();
  return 0;
}
