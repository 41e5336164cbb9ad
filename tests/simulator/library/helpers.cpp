// The calls that need no adapter.
#include <fcntl.h>
#include <sys/personality.h>

#include <span>
#include <string>

#include "diag/descriptor.h"
#include "tests/simulator/fabric/scenario.h"

namespace {

const char* name_of(std::span<const char* const> names, size_t value) {
  return value < names.size() ? names[value] : "unknown";
}

}  // namespace

const char* ibv_wc_status_str(ibv_wc_status status) {
  static constexpr const char* names[] = {"success",
                                          "local length error",
                                          "local QP operation error",
                                          "local EE context operation error",
                                          "local protection error",
                                          "Work Request Flushed Error",
                                          "memory management operation error",
                                          "bad response error",
                                          "local access error",
                                          "remote invalid request error",
                                          "remote access error",
                                          "remote operation error",
                                          "transport retry counter exceeded",
                                          "RNR retry counter exceeded"};
  return name_of(names, status);
}

const char* ibv_event_type_str(ibv_event_type event) {
  switch (event) {
    case IBV_EVENT_CQ_ERR: return "CQ error";
    case IBV_EVENT_QP_FATAL: return "local work queue catastrophic error";
    case IBV_EVENT_QP_REQ_ERR: return "invalid request local work queue error";
    case IBV_EVENT_QP_ACCESS_ERR: return "local access violation work queue error";
    case IBV_EVENT_DEVICE_FATAL: return "local catastrophic error";
    case IBV_EVENT_PORT_ACTIVE: return "port active";
    case IBV_EVENT_PORT_ERR: return "port error";
    case IBV_EVENT_SRQ_LIMIT_REACHED: return "SRQ limit reached";
    case IBV_EVENT_QP_LAST_WQE_REACHED: return "last WQE reached";
    case IBV_EVENT_GID_CHANGE: return "GID table change";
    default: return "unknown";
  }
}

const char* ibv_port_state_str(ibv_port_state port_state) {
  static constexpr const char* names[] = {"no state change (NOP)", "down", "init", "armed",
                                          "active"};
  return name_of(names, port_state);
}

const char* ibv_node_type_str(ibv_node_type node_type) {
  if (node_type == IBV_NODE_RNIC) return "iWARP NIC";
  return node_type == IBV_NODE_CA ? "InfiniBand channel adapter" : "unknown";
}

static bool guards_against_fork = false;

int ibv_fork_init() {
  guards_against_fork = true;
  return 0;
}

// "setarch --uname-2.6" stands in for an old kernel.
ibv_fork_status ibv_is_fork_initialized() {
  if (guards_against_fork) return IBV_FORK_ENABLED;
  return (personality(0xffffffff) & UNAME26) != 0 ? IBV_FORK_DISABLED : IBV_FORK_UNNEEDED;
}

#pragma GCC visibility push(default)
extern "C" {

const char* ibv_get_sysfs_path() { return "/sys"; }

int ibv_read_sysfs_file(const char* folder, const char* name, char* text, size_t size) {
  const std::string path = std::string(folder) + '/' + name;
  const candor::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  ssize_t length = file && size > 0 ? read(file.get(), text, size - 1) : -1;
  if (length > 0 && text[length - 1] == '\n') --length;
  if (length >= 0) text[length] = '\0';
  return static_cast<int>(length);
}
}
#pragma GCC visibility pop
