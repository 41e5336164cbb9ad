#include "cli/doctor/job/link_meter.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "cli/files.h"

namespace candor::cli::doctor {

uint64_t tcp_bytes_received() {
  uint64_t total = 0;
  for (const fs::path& descriptor : list_folder("/proc/self/fd")) {
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(std::stoi(descriptor.filename()), IPPROTO_TCP, TCP_INFO, &info, &size) == 0)
      total += info.tcpi_bytes_received;
  }
  return total;
}

}  // namespace candor::cli::doctor
