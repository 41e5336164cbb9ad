// The catalogue and saved reports, laid out for a terminal, for the manual and as JSON.
#pragma once

#include "diag/report.h"

namespace candor::cli::explain {

std::string code_list();
std::string pages(const std::vector<Code>& codes);
std::string pages_as_json(const std::vector<Code>& codes);
std::string manual();

std::string report_with_events(const Report& report);

}  // namespace candor::cli::explain
