// An open adapter, and the questions that it can answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verbs/library.h"

namespace candor::verbs {

using DeviceList = Owned<ibv_device*, &Library::ibv_free_device_list>;

// The list ends with a null entry.
Result<DeviceList> list_devices();

struct DeviceEvent {
  ibv_event_type type;
  std::string text;
  std::optional<uint32_t> queue_pair;  // if it concerns only one
};

class Device {
 public:
  static Result<Device> open(ibv_device& device);

  const std::string& name() const { return name_; }
  const ibv_device_attr& limits() const { return limits_; }
  ibv_context* context() const { return context_.get(); }

  Result<ibv_port_attr> port(uint8_t number) const;
  // Nothing for an entry that is empty, or hidden from this container.
  std::optional<ibv_gid_entry> gid(uint8_t port, unsigned index) const;
  Result<uint16_t> pkey(uint8_t port, int index) const;

  // Readable when next_event() has something.
  int event_descriptor() const { return context_->async_fd; }
  std::optional<DeviceEvent> next_event() const;

  // Names this device in the failure of `call`.
  Failed failed(Code code, int error_number, const std::string& call,
                SourceLocation location = SourceLocation::here()) const;

 private:
  std::string name_;
  Owned<ibv_context, &Library::ibv_close_device> context_;
  ibv_device_attr limits_{};
};

}  // namespace candor::verbs
