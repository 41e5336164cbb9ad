// A two-rank benchmark for any MPI. `candor bench` builds and runs it; by hand, that is
//   mpicc -O2 -pthread -D_GNU_SOURCE *.c -o candor-bench && mpiexec -n 2 ./candor-bench 0.5 60 halo
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding.h"
#include "clock.h"
#include "crowd.h"
#include "kernel_files.h"
#include "measure.h"
#include "patterns.h"
#include "records.h"

static const Case cases[] = {
#define CASE(name, pattern, bytes, count, unit, description) \
  {name, &pattern##_pattern, bytes, count},
#include "cases.def"
#include "wide.def"
#undef CASE
};

typedef struct {
  double seconds;
  // A rank that spends this long on one case ends itself. Nothing else can be sure to, if it is on
  // another host or its launcher has died.
  unsigned give_up_seconds;
  char** case_names;  // Ends with NULL.
} Arguments;

static const Case* find_case(const char* name) {
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(cases[i].name, name) == 0) return &cases[i];
  }
  return NULL;
}

static bool parse_arguments(int argc, char** argv, Arguments* arguments) {
  if (argc < 4) return false;
  *arguments = (Arguments){strtod(argv[1], NULL), (unsigned)strtoul(argv[2], NULL, 10), argv + 3};
  for (char** name = arguments->case_names; *name; ++name) {
    if (find_case(*name)) continue;
    fprintf(stderr, "there is no case named '%s'\n", *name);
    return false;
  }
  return arguments->seconds > 0;
}

static bool starts_with_family(const Arguments* arguments, const char* family) {
  return strncmp(arguments->case_names[0], family, strlen(family)) == 0;
}

static void take_seats(int rank, Footprint* footprint) {
  Seat mine = {.cpu = bind_to_core(rank)};
  Seat theirs;
  gethostname(mine.host, sizeof mine.host - 1);
  const double start = now();
  swap_with_peer(&mine, &theirs, sizeof mine);
  footprint->first_message = now() - start;
  footprint->resident_kib = own_status("RssAnon") + own_status("RssShmem");
  footprint->pinned_kib = own_status("VmPin");
  if (rank == leader) print_start(&mine, &theirs);
}

static void run_cases(const Arguments* arguments, int rank) {
  for (char** name = arguments->case_names; *name; ++name) {
    alarm(arguments->give_up_seconds);
    const Measurement result = measure(find_case(*name), arguments->seconds);
    if (rank == leader) print_sample(*name, &result);
  }
}

static int run_job(const Arguments* arguments) {
  const bool threaded = starts_with_family(arguments, "threads-");
  const bool crowded = starts_with_family(arguments, "crowd-");
  int rank = 0;
  int size = 0;
  int provided = 0;
  double start = now();
  MPI_Init_thread(NULL, NULL, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  Footprint footprint = {.init = now() - start};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (crowded ? size < 2 : size != 2) {
    if (rank == leader) fprintf(stderr, "the benchmark needs 2 ranks, but its job has %d\n", size);
    MPI_Finalize();
    return EXIT_FAILURE;
  }
  if (rank > follower) {
    alarm(0);
    crowd_stand_by();
  } else {
    crowd_greet(size);
    take_seats(rank, &footprint);
    run_cases(arguments, rank);
    if (rank == leader) crowd_dismiss(size);
  }
  alarm(arguments->give_up_seconds);
  start = now();
  MPI_Finalize();
  footprint.finalize = now() - start;
  if (rank == leader && !threaded && !crowded) print_footprint(&footprint);
  return EXIT_SUCCESS;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "--library") == 0) {
    print_library();
    return EXIT_SUCCESS;
  }
  Arguments arguments;
  if (!parse_arguments(argc, argv, &arguments)) {
    fprintf(stderr, "usage: %s --library | SECONDS GIVE_UP_SECONDS CASE...\n", argv[0]);
    return EXIT_FAILURE;
  }
  alarm(arguments.give_up_seconds);
  return run_job(&arguments);
}
