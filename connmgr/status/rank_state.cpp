#include "connmgr/status/rank_state.h"

#include <fmt/format.h>

#include "diag/text.h"

namespace candor::connmgr {

std::string describe(const Pending& pending) {
  using Role = Pending::Role;
  if (pending.role == Role::send && pending.peer < 0) return "send through shared memory";
  std::string text = pending.role == Role::send      ? "send"
                     : pending.role == Role::receive ? "receive"
                                                     : "unmatched message";
  if (pending.size != 0) text += " of " + plural(pending.size, "byte");
  text += pending.role == Role::send ? " to " : " from ";
  if (pending.peer >= 0) {
    text += fmt::format("rank {}", pending.peer);
  } else {
    text +=
        pending.source < 0 ? "any rank" : fmt::format("its communicator's rank {}", pending.source);
  }
  if (pending.one_sided) return text + ", one-sided or partitioned";
  return pending.envelope_name.empty() ? text : text + ", " + pending.envelope_name;
}

}  // namespace candor::connmgr
