#include "tests/simulator/library/faults.h"

#include <algorithm>

#include "tests/simulator/fabric/fabric.h"
#include "tests/simulator/library/calls.h"

namespace simulator {
namespace {

bool concerns(const Fault& fault, const Occasion& occasion) {
  return fault.hosts[occasion.adapter.host] && occasion.bytes >= fault.min_bytes &&
         (fault.device[0] == '\0' || fault.device == occasion.adapter.name) &&
         (fault.port == 0 || occasion.port == nullptr || fault.port == occasion.port->number) &&
         (occasion.peer == nullptr || fault.peers[occasion.peer->host]);
}

bool fits(const Fault& fault, FaultKind kind, const Occasion& occasion) {
  return fault.kind == kind && concerns(fault, occasion) && fabric().is_now(fault.window);
}

bool is_in_force(FaultKind kind, const Occasion& occasion) {
  const auto& faults = fabric().scenario.faults;
  return !faults.empty() && std::ranges::any_of(faults, [&](const Fault& fault) {
    return fits(fault, kind, occasion);
  });
}

// Which occasion of a run of `every` is struck. It depends on nothing but the seed and the run,
// so all processes agree. The mixing is that of SplitMix64.
uint64_t place_in_run(const Fault& fault, uint64_t run) {
  if (!fault.seed) return 0;
  uint64_t mixed = ((uint64_t{*fault.seed} << 32) + run + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return (mixed ^ mixed >> 31) % fault.every;
}

Occasion at(const Port& port, const Port* peer = nullptr) {
  return {fabric().scenario.adapters[port.adapter], &port, peer};
}

}  // namespace

const Fault* strike(FaultKind kind, const Occasion& occasion) {
  const auto& faults = fabric().scenario.faults;
  const Fault* struck = nullptr;
  for (size_t i = 0; i < faults.size(); ++i) {
    const Fault& fault = faults[i];
    if (!fits(fault, kind, occasion)) continue;
    const uint64_t earlier = fabric().occasions[i]++;
    if (earlier < fault.after) continue;
    const uint64_t since = earlier - fault.after;
    const uint64_t run = since / fault.every;
    if (run < fault.times && since % fault.every == place_in_run(fault, run)) struck = &fault;
  }
  if (struck != nullptr) ++fabric().faults_struck;
  return struck;
}

void refuse_on_fault(FaultKind kind, const Occasion& occasion) {
  if (const Fault* fault = strike(kind, occasion)) throw Refusal{fault->error};
}

ibv_port_state state_of(const Port& port) {
  const Occasion here = at(port);
  const bool down = is_in_force(FaultKind::port_down, here) || has_failed(here.adapter);
  return down ? IBV_PORT_DOWN : port.attributes.state;
}

bool has_link(const Port& one, const Port& other) {
  // Ranks on one adapter need no link.
  return one.adapter == other.adapter || (!is_in_force(FaultKind::no_link, at(one, &other)) &&
                                          !is_in_force(FaultKind::no_link, at(other, &one)));
}

bool has_failed(const Adapter& adapter) { return is_in_force(FaultKind::device_fatal, {adapter}); }

std::multimap<int64_t, ibv_async_event> timed_events(const Adapter& adapter) {
  std::multimap<int64_t, ibv_async_event> events;
  const auto add = [&](int64_t moment, ibv_event_type type, int port) {
    if (moment != INT64_MAX) events.insert({moment, {{.port_num = port}, type}});
  };
  for (const Fault& fault : fabric().scenario.faults) {
    if (fault.kind == FaultKind::device_fatal && concerns(fault, {adapter})) {
      add(fault.window.from_ms, IBV_EVENT_DEVICE_FATAL, 0);
    }
    for (const Port& port : adapter.ports) {
      if (fault.kind != FaultKind::port_down || !concerns(fault, at(port))) continue;
      add(fault.window.from_ms, IBV_EVENT_PORT_ERR, port.number);
      add(fault.window.until_ms, IBV_EVENT_PORT_ACTIVE, port.number);
    }
  }
  for (const Port& port : adapter.ports) {
    for (const Gid& gid : port.gids) {
      add(gid.window.from_ms, IBV_EVENT_GID_CHANGE, port.number);
      add(gid.window.until_ms, IBV_EVENT_GID_CHANGE, port.number);
    }
  }
  return events;
}

}  // namespace simulator
