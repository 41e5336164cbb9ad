// Asks another rank for its state. Only the application's thread may, as that can need a card.
#pragma once

#include "netmod/switchboard.h"

namespace candor {

constexpr size_t most_inquiries = 8;  // at a time, for one purpose

// `switchboard` is null if the job does not use the network. Returns null if there is no card.
std::unique_ptr<connmgr::Call> inquire(Rank& rank, Switchboard* switchboard, int peer,
                                       connmgr::Inquiry::Depth depth,
                                       std::function<void(Result<connmgr::RankState>)> then);

}  // namespace candor
