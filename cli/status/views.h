// What `candor status` prints. The text is safe for a terminal, whatever the job has said.
#pragma once

#include "cli/status/blame.h"
#include "cli/status/local_jobs.h"

namespace candor::cli::status {

std::string jobs_as_text(const std::vector<LocalJob>& jobs);
// One screen, however many ranks there are.
std::string job_as_text(const Census& census, const Blame& blame);
std::string rank_as_text(const connmgr::RankState& state);

std::string jobs_as_json(const std::vector<LocalJob>& jobs);
std::string job_as_json(const Census& census, const Blame& blame);
std::string rank_as_json(const connmgr::RankState& state);

}  // namespace candor::cli::status
