// Asks every rank of a job: those on this host by their sockets, and the others with the cards that
// the answers bring. Cards hold tokens, so none gets into the census.
#pragma once

#include "cli/process.h"
#include "cli/status/census.h"
#include "cli/status/local_jobs.h"

namespace candor::cli::status {

// Each rank has `patience` to answer. The rank `detailed` is asked for all that it knows.
Result<Census> canvass(const LocalJob& job, std::optional<int> detailed, Seconds patience);

}  // namespace candor::cli::status
