#pragma once

#include "cli/doctor/diagnosis.h"
#include "cli/doctor/job/mail.h"

namespace candor::cli::doctor {

// Measures the link to `peer`, which must call this too. The lower rank's figures are the pair's.
Pair measure(int rank, int peer, Deadline deadline);

}  // namespace candor::cli::doctor
