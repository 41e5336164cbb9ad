// The floor under any MPI's ping-pong on TCP: two processes that spin on a loopback socket, each on
// a core of its own. Usage: bare_socket BYTES. Prints the microseconds for one way.
#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/binding.h"
#include "bench/clock.h"

static int checked(int result, const char* call) {
  if (result < 0) err(EXIT_FAILURE, "%s", call);
  return result;
}

// Like Candor, it avoids the pacing of BBR.
static int tuned_socket(void) {
  const int made = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  checked(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "TCP_NODELAY");
  checked(setsockopt(made, IPPROTO_TCP, TCP_CONGESTION, "reno", 4), "TCP_CONGESTION");
  return made;
}

static void connect_pair(int ends[2]) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = tuned_socket();
  checked(bind(listener, (struct sockaddr*)&address, size), "bind");
  checked(listen(listener, 1), "listen");
  checked(getsockname(listener, (struct sockaddr*)&address, &size), "getsockname");
  ends[0] = tuned_socket();
  checked(connect(ends[0], (struct sockaddr*)&address, size), "connect");
  ends[1] = checked(accept(listener, NULL, NULL), "accept");
}

// False at the end of the stream.
static int move(int end, char* bytes, size_t size, int sending) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = sending ? send(end, bytes + done, size - done, MSG_DONTWAIT)
                                  : recv(end, bytes + done, size - done, MSG_DONTWAIT);
    if (count == 0) return 0;
    if (count > 0 || errno != EAGAIN) done += checked((int)count, "moving bytes");
  }
  return 1;
}

static double bounce_for(double seconds, int end, char* out, char* in, size_t size) {
  const double start = now();
  int trips = 0;
  for (; trips % 16 != 0 || now() < start + seconds; ++trips) {
    if (!move(end, out, size, 1) || !move(end, in, size, 0)) errx(EXIT_FAILURE, "the echo ended");
  }
  return (now() - start) / (2 * trips);
}

int main(int argc, char** argv) {
  const size_t size = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  const size_t page = 4096;
  const size_t room = (size + page - 1) / page * page;
  char* out = size != 0 ? aligned_alloc(page, 2 * room) : NULL;
  if (out == NULL) errx(EXIT_FAILURE, "give a number of bytes");
  char* in = (char*)memset(out, 1, 2 * room) + room;
  int ends[2];
  connect_pair(ends);
  const int rank = checked(fork(), "fork") == 0;
  close(ends[1 - rank]);
  bind_to_core(rank);
  if (rank == 1) {
    while (move(ends[1], in, size, 0)) move(ends[1], out, size, 1);
  } else {
    bounce_for(0.05, ends[0], out, in, size);
    printf("%.3f\n", 1e6 * bounce_for(0.2, ends[0], out, in, size));
    close(ends[0]);
    wait(NULL);
  }
  free(out);
  return 0;
}
