#include "tests/simulator/setup/description.h"

#include <fstream>

#include "tests/simulator/setup/adapters.h"

namespace simulator {
namespace {

using Names = std::vector<std::string>;

size_t find_host(const Scenario& scenario, const Name& name) {
  return std::ranges::find(scenario.hosts, name, &Host::name) - scenario.hosts.begin();
}

void read_host_group(const Json& object, Description& description) {
  Scenario& scenario = description.scenario;
  Fields fields(object, "a group of hosts");
  HostFiles files;
  fields.update("memory_gib", files.memory_gib);
  fields.update("modules", files.modules);
  for (const auto& [module, parameters] : files.modules) {
    fields.name(module);
    for (const auto& parameter : parameters) fields.name(parameter.first);
  }
  const bool has_rdma_stack = fields.take("rdma_stack", true);
  const std::vector<Json> devices = fields.list("devices");
  if (!has_rdma_stack && !devices.empty()) fields.refuse("devices need an rdma_stack");

  size_t place = 0;
  for (const std::string& word : fields.take("names", Names())) {
    const size_t host = scenario.hosts.size();
    const Name name = fields.name(word);
    if (find_host(scenario, name) != host) fields.refuse("two hosts are named " + word);
    fields.append(scenario.hosts, "hosts") = {name, has_rdma_stack};
    description.host_files.push_back(files);
    for (const Json& device : devices) {
      Adapter& adapter = fields.append(scenario.adapters, "devices");
      adapter = {host, scenario.adapters.size() - 1};
      read_adapter(device, files, place, adapter);
    }
    ++place;
  }
  fields.finish();
}

HostSet read_host_set(Fields& fields, const std::string& key, const Scenario& scenario) {
  HostSet hosts;
  for (const std::string& word : fields.take(key, Names())) {
    const size_t host = find_host(scenario, fields.name(word));
    if (host == scenario.hosts.size()) fields.refuse("no host is named " + word);
    hosts.set(host);
  }
  return hosts.none() ? ~hosts : hosts;
}

bool has_peers(FaultKind kind) {
  return kind != FaultKind::port_down && kind != FaultKind::device_fatal &&
         kind != FaultKind::open_device && kind != FaultKind::reg_mr &&
         kind != FaultKind::create_qp;
}

void read_fault(const Json& object, const Scenario& scenario, Fault& fault) {
  Fields fields(object, "a fault");
  fault.kind = fields.choose<FaultKind>("kind", "",
                                        {{"port_down", FaultKind::port_down},
                                         {"no_link", FaultKind::no_link},
                                         {"drop", FaultKind::drop},
                                         {"remote_access", FaultKind::remote_access},
                                         {"lost_ack", FaultKind::lost_ack},
                                         {"cut_transfer", FaultKind::cut_transfer},
                                         {"qp_fatal", FaultKind::qp_fatal},
                                         {"device_fatal", FaultKind::device_fatal},
                                         {"open_device", FaultKind::open_device},
                                         {"reg_mr", FaultKind::reg_mr},
                                         {"create_qp", FaultKind::create_qp},
                                         {"modify_qp", FaultKind::modify_qp}});
  fault.hosts = read_host_set(fields, "hosts", scenario);
  fault.peers = has_peers(fault.kind) ? read_host_set(fields, "peers", scenario) : ~HostSet();
  if (fault.kind == FaultKind::qp_fatal) {
    fault.kind = fields.choose<FaultKind>(
        "end", "sender", {{"sender", FaultKind::qp_fatal}, {"target", FaultKind::target_qp_fatal}});
  }
  if (const std::string device = fields.text("device"); !device.empty()) {
    fault.device = fields.name(device);
  }
  fields.update("port", fault.port);
  fault.window = fields.window();
  const bool is_state = fault.kind == FaultKind::port_down || fault.kind == FaultKind::no_link ||
                        fault.kind == FaultKind::device_fatal;
  if (!is_state) {
    fields.update("min_bytes", fault.min_bytes);
    fields.update("after", fault.after);
    fields.update("every", fault.every);
    fields.update("times", fault.times);
    if (fields.has("seed")) fault.seed = fields.take("seed", 0U);
    if (fault.every == 0) fields.refuse("every cannot be 0");
    fault.error = fields.choose<int>("errno", "ENOMEM",
                                     {{"ENOMEM", ENOMEM},
                                      {"EAGAIN", EAGAIN},
                                      {"EINVAL", EINVAL},
                                      {"EACCES", EACCES},
                                      {"EPERM", EPERM},
                                      {"EDQUOT", EDQUOT},
                                      {"ETIMEDOUT", ETIMEDOUT}});
  }
  fields.finish();
}

}  // namespace

Description read_description(const std::filesystem::path& file) {
  std::ifstream text(file);
  Fields fields(Json::parse(text), "the scenario");
  Description description;
  Scenario& scenario = description.scenario;
  fields.text("description");
  fields.update("check_every_send", scenario.check_every_send);
  for (const Json& group : fields.list("hosts")) read_host_group(group, description);
  for (const Json& fault : fields.list("faults")) {
    read_fault(fault, scenario, fields.append(scenario.faults, "faults"));
  }
  fields.finish();
  if (scenario.hosts.empty()) fields.refuse("there is no host");
  return description;
}

}  // namespace simulator
