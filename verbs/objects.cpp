#include "verbs/objects.h"

#include <fmt/format.h>

namespace candor::verbs {
namespace {

// Formats the call only if it failed, since registering is on the path of a message.
template <typename Handle, typename Describe>
Result<Handle> own(const Device& device, Code code, typename Handle::pointer object,
                   Describe describe_call, SourceLocation location = SourceLocation::here()) {
  if (object != nullptr) return Handle(object);
  const int error = errno;
  return device.failed(code, error, describe_call(), location);
}

std::string_view usual_cause(ibv_wc_status status) {
  switch (status) {
    case IBV_WC_RETRY_EXC_ERR:
      return "the peer's adapter stopped acknowledging packets, as when a link goes down or an "
             "address is removed";
    case IBV_WC_REM_ACCESS_ERR: return "the peer's adapter refused a key, range or access right";
    case IBV_WC_LOC_PROT_ERR: return "the adapter refused one of this rank's own buffers";
    case IBV_WC_WR_FLUSH_ERR: return "the queue pair had already failed";
    default: return "unknown";
  }
}

}  // namespace

Result<ProtectionDomain> make_protection_domain(const Device& device) {
  return own<ProtectionDomain>(device, Code::out_of_resources,
                               library().ibv_alloc_pd(device.context()),
                               [&] { return fmt::format("ibv_alloc_pd({})", device.name()); });
}

Result<MemoryRegion> register_memory(const Device& device, ibv_pd& domain, void* address,
                                     size_t length, int access) {
  return own<MemoryRegion>(device, Code::registration_failed,
                           library().ibv_reg_mr(&domain, address, length, access), [&] {
                             return fmt::format("ibv_reg_mr({}, length={}, access={:#x})", address,
                                                length, access);
                           });
}

Result<CompletionQueue> make_completion_queue(const Device& device, int depth) {
  return own<CompletionQueue>(device, Code::out_of_resources,
                              library().ibv_create_cq(device.context(), depth, nullptr, nullptr, 0),
                              [&] { return fmt::format("ibv_create_cq(cqe={})", depth); });
}

Result<SharedReceiveQueue> make_shared_receive_queue(const Device& device, ibv_pd& domain,
                                                     uint32_t depth) {
  ibv_srq_init_attr attributes{.attr = {.max_wr = depth, .max_sge = 1}};
  return own<SharedReceiveQueue>(
      device, Code::out_of_resources, library().ibv_create_srq(&domain, &attributes),
      [&] { return fmt::format("ibv_create_srq(max_wr={}, max_sge=1)", depth); });
}

Failure failed_completion(const Device& device, const ibv_wc& completion,
                          const std::string& request, SourceLocation location) {
  return {
      .code = completion.status == IBV_WC_REM_ACCESS_ERR ? Code::remote_access : Code::link_lost,
      .step = fmt::format("{} on queue pair {:#x} completed with status {} ({}), vendor code {:#x}",
                          request, completion.qp_num, static_cast<int>(completion.status),
                          library().ibv_wc_status_str(completion.status), completion.vendor_err),
      .cause = std::string(usual_cause(completion.status)),
      .device = device.name(),
      .error_number = completion.status == IBV_WC_RETRY_EXC_ERR ? ETIMEDOUT : 0,
      .location = location};
}

}  // namespace candor::verbs
