#include "verbs/device.h"

#include <endian.h>
#include <fcntl.h>
#include <fmt/format.h>

namespace candor::verbs {

Result<DeviceList> list_devices() {
  DeviceList list(library().ibv_get_device_list(nullptr));
  if (!list) return call_failed(Code::no_rdma, errno, "ibv_get_device_list()");
  return list;
}

Result<Device> Device::open(ibv_device& device) {
  Device opened;
  opened.name_ = device.name;
  opened.context_.reset(library().ibv_open_device(&device));
  if (!opened.context_) {
    const int error = errno;
    return opened.failed(Code::no_rdma, error, fmt::format("ibv_open_device({})", opened.name_));
  }
  if (const int error = library().ibv_query_device(opened.context(), &opened.limits_)) {
    return opened.failed(Code::no_rdma, error, fmt::format("ibv_query_device({})", opened.name_));
  }
  if (fcntl(opened.event_descriptor(), F_SETFL, O_NONBLOCK) != 0) {
    return opened.failed(Code::no_rdma, errno, "fcntl(async_fd, F_SETFL, O_NONBLOCK)");
  }
  return opened;
}

Result<ibv_port_attr> Device::port(uint8_t number) const {
  // The exported function fills in a prefix of the structure, up to and including `flags`.
  ibv_port_attr attributes{};
  if (const int error = library().ibv_query_port(
          context(), number, reinterpret_cast<_compat_ibv_port_attr*>(&attributes))) {
    return failed(Code::no_rdma, error, fmt::format("ibv_query_port({}, {})", name_, number));
  }
  return attributes;
}

std::optional<ibv_gid_entry> Device::gid(uint8_t port, unsigned index) const {
  ibv_gid_entry entry{};
  if (library()._ibv_query_gid_ex(context(), port, index, &entry, 0, sizeof entry) != 0) {
    return std::nullopt;
  }
  if (entry.gid.global.interface_id == 0 && entry.gid.global.subnet_prefix == 0) {
    return std::nullopt;
  }
  return entry;
}

Result<uint16_t> Device::pkey(uint8_t port, int index) const {
  __be16 key = 0;
  if (library().ibv_query_pkey(context(), port, index, &key) != 0) {
    const int error = errno;
    return failed(Code::no_rdma, error,
                  fmt::format("ibv_query_pkey({}, {}, {})", name_, port, index));
  }
  return be16toh(key);
}

std::optional<DeviceEvent> Device::next_event() const {
  ibv_async_event event{};
  if (library().ibv_get_async_event(context(), &event) != 0) return std::nullopt;
  DeviceEvent result{event.event_type,
                     fmt::format("event {} ({})", static_cast<int>(event.event_type),
                                 library().ibv_event_type_str(event.event_type))};
  switch (event.event_type) {
    case IBV_EVENT_QP_FATAL:
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
    case IBV_EVENT_QP_LAST_WQE_REACHED: result.queue_pair = event.element.qp->qp_num; break;
    default: break;
  }
  library().ibv_ack_async_event(&event);
  return result;
}

Failed Device::failed(Code code, int error_number, const std::string& call,
                      SourceLocation location) const {
  Failed result = call_failed(code, error_number, call, location);
  result.value().device = name_;
  return result;
}

}  // namespace candor::verbs
