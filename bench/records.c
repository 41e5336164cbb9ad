#include "records.h"

#include <inttypes.h>
#include <stdio.h>

#include "marker.h"

static void begin_record(const char* kind) { printf(BENCH_RECORD_MARKER "{\"kind\":\"%s\"", kind); }

// Flushed at once, so that a hang in the next case loses nothing.
static void end_record(void) {
  puts("}");
  fflush(stdout);
}

static void print_escaped(const char* text) {
  for (const unsigned char* c = (const unsigned char*)text; *c; ++c) {
    const bool is_plain = *c >= ' ' && *c <= '~' && *c != '"' && *c != '\\';
    printf(is_plain ? "%c" : "\\u%04x", *c);
  }
}

static void print_seat(const Seat* seat) {
  putchar('"');
  print_escaped(seat->host);
  printf(" cpu %d\"", seat->cpu);
}

void print_library(void) {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(version, &length);
  begin_record("library");
  printf(",\"version\":\"");
  print_escaped(version);
  putchar('"');
  end_record();
}

void print_start(const Seat* leaders, const Seat* followers) {
  begin_record("start");
  printf(",\"ranks\":[");
  print_seat(leaders);
  putchar(',');
  print_seat(followers);
  putchar(']');
  end_record();
}

void print_sample(const char* case_name, const Measurement* result) {
  begin_record("sample");
  printf(",\"case\":\"%s\",\"microseconds\":%.6g,\"transport\":\"%s\"", case_name,
         result->seconds * 1e6 / (double)result->operations,
         traffic_transport(result->traffic, result->payload_bytes));
  printf(",\"operations\":%" PRId64 ",\"wrong_words\":%" PRId64, result->operations,
         result->wrong_words);
  printf(",\"tcp_bytes\":%" PRId64 ",\"rdma_bytes\":%" PRId64, result->traffic.tcp_bytes,
         result->traffic.rdma_bytes);
  end_record();
}

void print_footprint(const Footprint* footprint) {
  begin_record("footprint");
  printf(",\"init_ms\":%.6g,\"first_message_ms\":%.6g,\"finalize_ms\":%.6g", footprint->init * 1e3,
         footprint->first_message * 1e3, footprint->finalize * 1e3);
  printf(",\"resident_kib\":%" PRId64 ",\"pinned_kib\":%" PRId64, footprint->resident_kib,
         footprint->pinned_kib);
  end_record();
}
