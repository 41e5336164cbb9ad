#include "connmgr/hardware.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <map>

#include "diag/descriptor.h"

namespace candor::connmgr {
namespace {

Failure with_cause(Failure failure, std::string cause, std::string fix) {
  failure.cause = std::move(cause);
  failure.fix = std::move(fix);
  return failure;
}

// Works out which layer is missing when libibverbs lists nothing.
Failure explain_absence(const Failure& listing) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::exists("/sys/class/infiniband_verbs", error)) {
    return with_cause(
        listing, "the kernel's RDMA stack is not loaded: /sys/class/infiniband_verbs is absent",
        "(administrator) run 'modprobe ib_uverbs' and load the adapter's driver; "
        "(user) set CANDOR_LINK=tcp if this cluster has no RDMA");
  }
  if (fs::is_empty("/sys/class/infiniband", error) || error) {
    return with_cause(listing, "the kernel sees no adapter: /sys/class/infiniband is empty",
                      "(administrator) load the adapter's driver; (user) set CANDOR_LINK=tcp if "
                      "this cluster has no RDMA");
  }
  if (fs::is_empty("/dev/infiniband", error) || error) {
    return with_cause(listing, "the adapter has no device node in /dev/infiniband",
                      "(user) give the container /dev/infiniband; (administrator) check udev");
  }
  return with_cause(listing, "the kernel sees an adapter, but libibverbs has no provider for it",
                    "(administrator) install ibverbs-providers, or the vendor's provider library");
}

// 0 if every core that this rank may run on is next to the adapter, 1 if some are, and 2 if none
// is. This asks hwloc without loading a topology, which takes longer than the rest of MPI_Init.
int distance_to(const verbs::Device& device) {
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> near(hwloc_bitmap_alloc(),
                                                                           hwloc_bitmap_free);
  const std::string path = "/sys/class/infiniband/" + device.name() + "/device/local_cpus";
  cpu_set_t own{};
  if (!near || hwloc_linux_read_path_as_cpumask(path.c_str(), near.get()) != 0 ||
      sched_getaffinity(0, sizeof own, &own) != 0) {
    return 1;
  }
  int shared = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &own) && hwloc_bitmap_isset(near.get(), cpu)) ++shared;
  }
  return shared == CPU_COUNT(&own) ? 0 : shared > 0 ? 1 : 2;
}

// The code is that of the port which is nearest to working.
Failure no_usable_port(const std::vector<Failure>& refusals) {
  Failure failure{Code::no_rdma, "opening each adapter and examining its ports"};
  std::vector<std::string> causes;
  causes.reserve(refusals.size());
  for (const Failure& refusal : refusals) {
    causes.push_back(refusal.cause);
    if (failure.fix.empty()) failure.fix = refusal.fix;
  }
  for (const Code code : {Code::port_down, Code::no_subnet_manager, Code::pkey_mismatch}) {
    if (std::ranges::find(refusals, code, &Failure::code) != refusals.end()) failure.code = code;
  }
  failure.cause = fmt::format("no port is usable: {}", fmt::join(causes, "; "));
  return failure;
}

// libibverbs gives ENOENT whatever kept it from the device's node, so that is tried here too.
Failure cannot_open(const ibv_device& device, const Failure& failure) {
  const std::string path = fmt::format("/dev/infiniband/{}", device.dev_name);
  const Descriptor node(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  const int error = node ? failure.error_number : errno;
  const bool forbidden = error == EACCES || error == EPERM;
  return with_cause(
      failure,
      fmt::format("{} cannot be opened ({})", device.name,
                  node ? failure.cause : path + ": " + describe_errno(error)),
      forbidden ? "(administrator) let the job read and write /dev/infiniband/uverbs*" : "");
}

}  // namespace

Result<Hardware> Hardware::open(const Settings& settings, unsigned turn) {
  CANDOR_TRY(verbs::load_library());
  auto list = verbs::list_devices();
  if (!list) return Failed(explain_absence(list.error()));
  if (*list->get() == nullptr) {
    return Failed(explain_absence({Code::no_rdma, "ibv_get_device_list() found no device"}));
  }
  Hardware hardware(settings, turn);
  for (ibv_device** entry = list->get(); *entry != nullptr; ++entry) {
    auto device = verbs::Device::open(**entry);
    if (!device) {
      hardware.refusals_.push_back(cannot_open(**entry, device.error()));
    } else if (const auto capable = check_device(*device); !capable) {
      hardware.refusals_.push_back(capable.error());
    } else {
      hardware.add(std::move(*device));
    }
  }
  if (hardware.allowed_.empty()) return Failed(no_usable_port(hardware.refusals_));
  return hardware;
}

void Hardware::add(verbs::Device device) {
  const verbs::Device& added = devices_.emplace_back(std::move(device));
  const size_t ports_before = allowed_.size();
  for (int number = 1; number <= added.limits().phys_port_cnt; ++number) {
    const std::string name = fmt::format("{}:{}", added.name(), number);
    const auto order = settings_->devices.rank([&](const std::string& item) {
      return boost::iequals(item, name) || boost::iequals(item, added.name());
    });
    if (order) {
      allowed_.push_back({&added, static_cast<uint8_t>(number), *order, distance_to(added)});
    } else {
      refusals_.push_back({.code = Code::no_rdma, .cause = name + " is left out by CANDOR_DEVICE"});
    }
  }
  if (allowed_.size() == ports_before) devices_.pop_back();
}

Result<std::vector<Port>> Hardware::read_ports() const {
  const auto interfaces = list_interfaces().value_or(std::vector<Interface>());
  std::map<std::tuple<size_t, bool, bool, int64_t, int>, std::vector<Port>> tiers;
  std::vector<Failure> refusals = refusals_;
  for (const auto& [device, number, users_order, distance, known_keys] : allowed_) {
    auto facts = read_port(*device, number, *settings_, interfaces, known_keys);
    if (!facts) {
      refusals.push_back(facts.error());
      continue;
    }
    const Fabric fabric = facts->port.addresses.front().fabric;
    tiers[{users_order, fabric != Fabric::scif, fabric != Fabric::infiniband,
           -int64_t{facts->megabits}, distance}]
        .push_back(std::move(facts->port));
  }
  if (tiers.empty()) return Failed(no_usable_port(refusals));
  std::vector<Port> ports;
  unsigned tier = 0;
  for (auto& [merit, equals] : tiers) {
    for (size_t i = 0; i < equals.size(); ++i) {
      ports.emplace_back(std::move(equals[(i + turn_) % equals.size()])).tier = tier;
    }
    ++tier;
  }
  return ports;
}

}  // namespace candor::connmgr
