// Joins ranks' accounts of themselves into who waits for whom, and puts that into words.
#pragma once

#include <optional>

#include "connmgr/status/rank_state.h"

namespace candor::connmgr {

using States = std::map<int, RankState>;

// Completes the senders' accounts of their shared-memory sends from the receivers'.
void name_shared_sends(States& states);

bool is_collective(const Pending& pending);

// The send or receive that the rank is likeliest to be blocked in: one with `peer` if there is one,
// and a collective's before others. Null if none fits the call that it is in.
const Pending* find_wait(const RankState& state, std::optional<int> peer = std::nullopt);

// Follows waits from `start` to a cycle, or to a rank in MPI_Finalize and the one that waits for
// it. Every rank in `states` is waiting or finalizing.
std::vector<int> trace_waits(const States& states, int start);

// A few lines, however long the chain is.
std::vector<std::string> describe_chain(const States& states, const std::vector<int>& chain);

}  // namespace candor::connmgr
