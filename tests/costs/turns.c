// A stream of tiny messages for callgrind. The ranks take turns, so that neither is counted while
// it waits. Prints the number of messages that were counted, and the work requests for them.
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

enum { burst = 64, warm_up_bursts = 20, counted_bursts = 100, turn_microseconds = 20000 };

// Valgrind slows the code about this much. A transport that adapts to what a post costs must see
// time pass as slowly, or it would pack more than it does at full speed.
enum { slowdown = 100 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec* time) {
  const int64_t second = 1000000000;
  const int status = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock != CLOCK_MONOTONIC) return status;
  const int64_t slowed = (time->tv_sec * second + time->tv_nsec) / slowdown;
  *time = (struct timespec){slowed / second, slowed % second};
  return status;
}

static uint64_t work_requests(void) {
  uint64_t (*counter)(const char*) = dlsym(RTLD_DEFAULT, "simulator_counter");
  return counter("work_requests");
}

static void toggle_if(int counted) {
  if (counted) CALLGRIND_TOGGLE_COLLECT;
}

// Returns the work requests that this rank posted for the burst.
static uint64_t one_burst(int rank, int counted) {
  uint64_t words[burst] = {0};
  MPI_Request requests[burst];
  MPI_Status statuses[burst];
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) usleep(turn_microseconds / 4);
  const uint64_t before = work_requests();
  toggle_if(counted);
  for (int i = 0; i < burst; ++i) {
    if (rank == 0) {
      MPI_Isend(&words[i], 1, MPI_UINT64_T, 1, 0, MPI_COMM_WORLD, &requests[i]);
    } else {
      MPI_Irecv(&words[i], 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
  }
  if (rank == 1) usleep(turn_microseconds);
  MPI_Waitall(burst, requests, statuses);
  toggle_if(counted);
  const uint64_t posted = work_requests() - before;
  if (rank == 0) usleep(turn_microseconds);
  return posted;
}

int main(void) {
  int rank = 0;
  uint64_t posted = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < warm_up_bursts; ++i) one_burst(rank, 0);
  for (int i = 0; i < counted_bursts; ++i) posted += one_burst(rank, 1);
  MPI_Allreduce(MPI_IN_PLACE, &posted, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d %d\n", counted_bursts * burst, (int)posted);
  MPI_Finalize();
  return 0;
}
