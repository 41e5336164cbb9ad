#pragma once

#include "cli/doctor/diagnosis.h"

namespace candor::cli::doctor {

// One host is shown check by check; of a job's hosts, only the findings are.
std::string as_text(const Diagnosis& diagnosis);

}  // namespace candor::cli::doctor
