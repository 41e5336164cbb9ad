// The doctor under a launcher. One rank on each host is a member, and rank 0 also coordinates:
//
//   member     findings          result          result
//   rank 0              stand by, peer  ...   peer      dismissal
//
// Members call rank 0, and meet each other only when their findings are safe there.
#pragma once

#include "cli/doctor/diagnosis.h"
#include "cli/doctor/job/mail.h"
#include "cli/process.h"

namespace candor::cli::doctor {

struct Job {
  int rank;
  int ranks;
  Seconds limit;  // for one pair
  size_t peers;   // 0 for the default
};

// An order is a peer's rank, or one of these.
inline constexpr std::string_view stand_by = "stand by";
inline constexpr std::string_view dismissal = "dismissed";

// What the others get for being late, beyond the limit that they keep themselves.
inline constexpr Seconds grace{3};

struct Survey {
  Diagnosis diagnosis;
  bool orderly = true;  // whether every rank can reach MPI_Finalize
};

Survey coordinate(const Job& job, Mail& mail, Host own);

// False if it lost touch with rank 0.
bool take_part(const Job& job, Mail& mail, const Host& own);

}  // namespace candor::cli::doctor
