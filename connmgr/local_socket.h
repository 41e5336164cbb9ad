// Each rank's socket for callers on its own host. It has an abstract name, so it leaves no file,
// and in place of a token both ends check who the other is.
#pragma once

#include <sys/socket.h>

#include <string>

#include "diag/descriptor.h"
#include "diag/failure.h"

namespace candor::connmgr {

// /proc/net/unix shows a name as "@candor/JOB/RANK".
constexpr std::string_view local_name_prefix = "candor/";
std::string local_name(const std::string& job, int rank);

Result<Descriptor> listen_locally(const std::string& name);
// Fails unless the listener is this user's, or this user is root.
Result<Descriptor> connect_locally(const std::string& name);
// The process and user behind a name, which need not be running. Fails like connect_locally().
Result<ucred> local_listener(const std::string& name);
// Whether the caller is this user or root.
bool is_trusted_caller(const Descriptor& socket);

}  // namespace candor::connmgr
