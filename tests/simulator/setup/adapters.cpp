#include "tests/simulator/setup/adapters.h"

#include <arpa/inet.h>

#include <bit>
#include <sstream>

namespace simulator {
namespace {

uint64_t guid_of(size_t adapter, uint8_t port) {
  return htobe64(0x0200'0000'0000'0000 | (adapter + 1) << 8 | port);
}

void read_gid(const Json& object, const Port& port, Gid& gid) {
  if (object.is_null()) return;
  Fields fields(object, "a GID");
  std::string address = fields.text("address", "fe80::");
  if (const size_t at = address.find("{host}"); at != std::string::npos) {
    address.replace(at, std::strlen("{host}"), std::to_string(port.host + 1));
  }
  if (address.find(':') == std::string::npos) address.insert(0, "::ffff:");
  if (inet_pton(AF_INET6, address.c_str(), gid.value.raw) != 1) {
    fields.refuse("'" + address + "' is not an address");
  }
  if (gid.value.global.interface_id == 0) {
    gid.value.global.interface_id = guid_of(port.adapter, port.number);
  }
  if (port.is_ethernet()) {
    gid.type = fields.choose<ibv_gid_type>(
        "type", "v2", {{"v1", IBV_GID_TYPE_ROCE_V1}, {"v2", IBV_GID_TYPE_ROCE_V2}});
  }
  fields.update("unreadable", gid.unreadable);
  gid.window = fields.window();
  fields.finish();
}

void read_port(const Json& object, size_t place, bool is_iwarp, Port& port) {
  Fields fields(object, "a port");
  ibv_port_attr& attributes = port.attributes;
  attributes = {.max_mtu = IBV_MTU_4096, .active_width = 2, .active_speed = 32};
  attributes.link_layer = fields.choose<uint8_t>(
      "link_layer", is_iwarp ? "ethernet" : "infiniband",
      {{"infiniband", IBV_LINK_LAYER_INFINIBAND}, {"ethernet", IBV_LINK_LAYER_ETHERNET}});
  attributes.state = fields.choose<ibv_port_state>(
      "state", "active",
      {{"active", IBV_PORT_ACTIVE}, {"init", IBV_PORT_INIT}, {"down", IBV_PORT_DOWN}});
  const auto lid = fields.take<uint16_t>("lid", 0);
  const size_t own_lid = port.is_ethernet() ? 0 : 2 * port.adapter + port.number;
  attributes.lid = lid != 0 ? lid + place : own_lid;
  const auto mtu = fields.take("mtu", port.is_ethernet() ? 1024U : 4096U);
  if (!std::has_single_bit(mtu) || mtu < 256 || mtu > 4096) fields.refuse("no such mtu");
  attributes.active_mtu = static_cast<ibv_mtu>(std::countr_zero(mtu / 128));
  attributes.max_msg_sz = fields.take("max_msg_sz", 1U << 30);
  attributes.flags = fields.take("grh_required", port.is_ethernet()) ? IBV_QPF_GRH_REQUIRED : 0;
  port.switch_mtu = fields.take("switch_mtu", 4096U);
  fields.update("fabric", port.fabric);
  fields.update("segment", port.segment);
  for (const std::string& key : fields.take("pkeys", std::vector<std::string>{"0xffff"})) {
    char* end = nullptr;
    const unsigned long value = std::strtoul(key.c_str(), &end, 16);
    if (key.empty() || *end != '\0' || value > UINT16_MAX) fields.refuse("no such pkey: " + key);
    fields.append(port.pkeys, "pkeys") = value;
  }
  for (const Json& gid : fields.list("gids", {Json::object()})) {
    read_gid(gid, port, fields.append(port.gids, "GIDs"));
  }
  attributes.pkey_tbl_len = port.is_ethernet() ? port.pkeys.size() : 128;
  attributes.gid_tbl_len = static_cast<int>(port.gids.size());
  fields.finish();
}

void read_limits(Fields& fields, Adapter& adapter) {
  const bool scif = adapter.is_scif;
  ibv_device_attr& limits = adapter.limits;
  limits = {.fw_ver = "simulated", .max_mr_size = UINT64_MAX, .page_size_cap = 4096};
  limits.node_guid = limits.sys_image_guid = guid_of(adapter.index, 0);
  limits.vendor_id = scif ? 0x8086 : 0x02c9;
  limits.device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN;
  limits.atomic_cap = IBV_ATOMIC_HCA;
  limits.max_pd = limits.max_ah = 1 << 20;
  limits.max_pkeys = decltype(Port::pkeys)::static_capacity;
  limits.max_sge = limits.max_sge_rd = limits.max_srq_sge = most_parts;
  limits.max_qp = fields.take("max_qp", 1 << 17);
  limits.max_qp_wr = fields.take("max_qp_wr", 1 << 14);
  limits.max_cq = fields.take("max_cq", 1 << 16);
  limits.max_cqe = fields.take("max_cqe", (1 << 20) - 1);
  limits.max_mr = fields.take("max_mr", scif ? 16383 : 1 << 19);
  limits.max_srq = fields.take("max_srq", scif ? 0 : 1 << 16);
  limits.max_srq_wr = fields.take("max_srq_wr", scif ? 0 : (1 << 14) - 1);
  limits.max_qp_rd_atom = fields.take("max_qp_rd_atom", 16);
  limits.max_qp_init_rd_atom = fields.take("max_qp_init_rd_atom", 16);
  adapter.max_inline_data = fields.take("max_inline_data", scif ? 0U : 512U);
}

void size_translation_table(Fields& fields, const HostFiles& host, Adapter& adapter) {
  const auto module = host.modules.find(adapter.driver.data());
  Parameters parameters = module == host.modules.end() ? Parameters() : module->second;
  const uint32_t log_segments = parameters["log_num_mtt"];
  adapter.log_mtts_per_seg = parameters["log_mtts_per_seg"];
  if (log_segments > 31 || adapter.log_mtts_per_seg > 7) fields.refuse("the MTT is too large");
  const uint64_t segments = log_segments != 0 ? uint64_t{1} << log_segments : parameters["num_mtt"];
  adapter.mtt_entries = fields.take("mtt_entries", segments << adapter.log_mtts_per_seg);
}

// The CPUs are a list such as "0-3,8".
void read_locality(Fields& fields, Adapter& adapter) {
  fields.update("numa_node", adapter.numa_node);
  std::istringstream list(fields.text("cpus"));
  for (std::string range; std::getline(list, range, ',');) {
    if (range.find('-') == std::string::npos) range += '-' + range;
    std::istringstream words(range);
    size_t first = 0;
    size_t last = 0;
    char dash = 0;
    if (!(words >> first >> dash >> last) || dash != '-' || !words.eof() || first > last ||
        last >= adapter.cpus.size()) {
      fields.refuse("no such cpus: " + range);
    }
    while (first <= last) adapter.cpus.set(first++);
  }
}

}  // namespace

void read_adapter(const Json& object, const HostFiles& host, size_t place, Adapter& adapter) {
  Fields fields(object, "a device");
  adapter.name = fields.name(fields.text("name"));
  const std::string driver = fields.text("driver", "mlx5_core");
  adapter.driver = fields.name(driver);
  adapter.is_scif = driver == "ibscif";
  fields.update("iwarp", adapter.is_iwarp);
  fields.update("rc", adapter.has_rc);
  fields.update("provider", adapter.has_provider);
  adapter.node = fields.choose<DeviceNode>("node", "present",
                                           {{"present", DeviceNode::present},
                                            {"absent", DeviceNode::absent},
                                            {"forbidden", DeviceNode::forbidden}});
  read_locality(fields, adapter);
  read_limits(fields, adapter);
  size_translation_table(fields, host, adapter);
  for (const Json& entry : fields.list("ports", {Json::object()})) {
    Port& port = fields.append(adapter.ports, "ports");
    port = {adapter.host, adapter.index, ++adapter.limits.phys_port_cnt};
    read_port(entry, place, adapter.is_iwarp, port);
  }
  fields.finish();
}

}  // namespace simulator
