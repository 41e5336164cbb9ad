// What an endpoint's requests have done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace simulator {

struct Counters {
  uint64_t post_calls = 0;
  uint64_t work_requests = 0;
  uint64_t posted_bytes = 0;
  uint64_t sends = 0;
  uint64_t sent_bytes = 0;
  uint64_t read_bytes = 0;
  uint64_t written_bytes = 0;
  uint64_t lost_packets = 0;
  uint64_t receiver_not_ready = 0;
  uint64_t failed_requests = 0;
  uint64_t queue_overruns = 0;
  uint64_t queue_pairs_created = 0;
  uint64_t most_queue_pairs = 0;  // of the whole process
  uint64_t registrations = 0;
  uint64_t refused_registrations = 0;
  uint64_t pkey_queries = 0;
  uint64_t complaints = 0;
};

struct CounterName {
  uint64_t combine(uint64_t so_far, const Counters& more) const {
    return is_peak ? std::max(so_far, more.*member) : so_far + more.*member;
  }

  std::string_view name;
  uint64_t Counters::*member;
  bool is_peak = false;
};

constexpr CounterName counter_names[] = {
    {"post_calls", &Counters::post_calls},
    {"work_requests", &Counters::work_requests},
    {"posted_bytes", &Counters::posted_bytes},
    {"sends", &Counters::sends},
    {"sent_bytes", &Counters::sent_bytes},
    {"read_bytes", &Counters::read_bytes},
    {"written_bytes", &Counters::written_bytes},
    {"lost_packets", &Counters::lost_packets},
    {"receiver_not_ready", &Counters::receiver_not_ready},
    {"failed_requests", &Counters::failed_requests},
    {"queue_overruns", &Counters::queue_overruns},
    {"queue_pairs_created", &Counters::queue_pairs_created},
    {"most_queue_pairs", &Counters::most_queue_pairs, true},
    {"registrations", &Counters::registrations},
    {"refused_registrations", &Counters::refused_registrations},
    {"pkey_queries", &Counters::pkey_queries},
    {"complaints", &Counters::complaints}};

}  // namespace simulator
