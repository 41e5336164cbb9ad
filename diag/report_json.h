// A Report as JSON, for the control channel and for saved reports. Saved reports open in every
// later release, so a key is never renamed, and one that is absent takes its default.
#pragma once

#include <nlohmann/json.hpp>

#include "diag/report.h"

namespace candor {

namespace flight {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Event, seconds_ago, text)
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Report, fatal, code, summary, ranks, hosts, device,
                                                during, step, cause, now, fix, peer, checked, time,
                                                job, version, first_rank, events)

}  // namespace candor
