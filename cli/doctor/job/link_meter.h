#pragma once

#include <cstdint>

namespace candor::cli::doctor {

// What this process's open TCP sockets have received. The kernel's count shows which link really
// carried a transfer, whatever the transport believes.
uint64_t tcp_bytes_received();

}  // namespace candor::cli::doctor
