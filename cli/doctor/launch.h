// What the launcher's variables say about this process. Asking MPI would connect ranks.
#pragma once

namespace candor::cli::doctor {

struct Launch {
  bool is_job = false;  // of several tasks, as far as can be told
  int task = 0;
  int tasks_on_host = 1;
  bool first_on_host = true;  // also if the launcher does not say
};

Launch read_launch();

}  // namespace candor::cli::doctor
