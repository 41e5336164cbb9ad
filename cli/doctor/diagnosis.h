// All that one run of the doctor found, and its verdict.
#pragma once

#include "cli/doctor/check.h"
#include "cli/subcommand.h"

namespace candor::cli::doctor {

struct Pair {
  size_t from = 0;  // indexes of hosts
  size_t to = 0;
  std::string link;  // "rdma" or "tcp"
  double latency_us = 0;
  double megabytes_per_second = 0;
  std::string failure;  // if not empty, nothing was measured
  Words outliers;       // of "link", "latency" and "bandwidth"
};

struct Diagnosis {
  std::vector<Host> hosts;
  std::vector<Pair> pairs;
  bool sampled = false;
  Checks findings;  // about the job or a program, as opposed to one host
};

Level worst(const Diagnosis& diagnosis);
std::string_view verdict_name(const Diagnosis& diagnosis);
ExitStatus exit_status(const Diagnosis& diagnosis);

}  // namespace candor::cli::doctor
