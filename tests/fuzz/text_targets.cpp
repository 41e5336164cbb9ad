// Parsers of text, each followed by what is then done with its result.
#include <sys/mman.h>
#include <unistd.h>

#include <boost/mp11/algorithm.hpp>

#include "cli/bench/report.h"
#include "cli/bench/saved_run.h"
#include "cli/status/views.h"
#include "connmgr/control_message.h"
#include "diag/descriptor.h"
#include "diag/saved_report.h"
#include "tests/fuzz/targets.h"

namespace candor::fuzz {
namespace {

using namespace connmgr;
using Seeds = std::vector<std::string>;

std::filesystem::path file_with(const std::string& input) {
  static const Descriptor file(memfd_create("input", 0));
  expect(ftruncate(file.get(), 0) == 0 &&
         pwrite(file.get(), input.data(), input.size(), 0) == std::ssize(input));
  return "/proc/self/fd/" + std::to_string(file.get());
}

std::string sample(const std::string& name) {
  return cli::read_file(CHECKOUT "/tests/cli/samples/" + name).value();
}

void run_card(const std::string& input) {
  if (const auto card = decode_card(input)) {
    const std::string text = encode(*card);
    expect(text.size() <= longest_card && decode_card(text).value().port == card->port);
  }
  if (const auto name = decode_name(input))
    expect(encode(*name, input.size()).size() <= input.size());
}

Seeds card_seeds() {
  const Card card{
      {1, 2}, 3, 4000, {*IpAddress::parse("192.0.2.1"), *IpAddress::parse("2001:db8::1")}};
  return {encode(card), encode(Name{{5, 6}, card}, 112)};
}

void show(const Report& report) {
  expect(std::ranges::count(render(report), '\n') <= std::ptrdiff_t{most_report_lines});
  Report merged = report;
  merge(merged, report);
  expect(!render_whole(merged).empty() && !error_string(merged).empty() &&
         !merge_key(merged).empty());
}

std::vector<Port> a_port_of_each_fabric() {
  std::vector<Port> ports;
  for (const Fabric fabric : {Fabric::infiniband, Fabric::roce_v1, Fabric::roce_v2, Fabric::scif})
    ports.push_back({"mlx5_0", 1, 7, 1024, false, 16, {{fabric}}, {{0, 0xffff}}});
  return ports;
}

void run_control(const std::string& input) {
  const auto message = decode_message(input);
  if (!message) return;
  expect(decode_message(encode(*message)).value().index() == message->index());
  if (const auto* report = std::get_if<Report>(&*message)) show(*report);
  if (const auto* proposal = std::get_if<Propose>(&*message)) describe(proposal->path);
  if (const auto* welcome = std::get_if<Welcome>(&*message)) {
    const PathChoice choice = choose_paths(a_port_of_each_fabric(), welcome->ports);
    explain_refusals(choice);
    for (const Path& path : choice.paths) expect(!describe(path).empty());
  }
  if (const auto* state = std::get_if<RankState>(&*message)) {
    cli::status::rank_as_text(*state);
    cli::status::rank_as_json(*state);
  }
}

Seeds control_seeds() {
  Seeds seeds;
  boost::mp11::mp_for_each<ControlMessage>(
      [&](const auto& body) { seeds.push_back(encode(body)); });
  seeds.push_back(encode(Welcome{.ports = a_port_of_each_fabric(), .verdicts = {{}}}));
  seeds.push_back(encode(decode_saved_report(sample("report-format-1.json")).value()));
  RankState state;
  state.pending.resize(2);
  state.connections.resize(2);
  seeds.push_back(encode(state));
  return seeds;
}

void run_settings(const std::string& input) {
  const std::array<const char*, 2> environment{input.c_str(), nullptr};
  const LoadedSettings loaded = load_settings(file_with(input), environment.data());
  for (const auto* failures : {&loaded.unknown_names, &loaded.bad_values}) {
    if (!failures->empty()) show(make_report(failures->front(), 0, "node1", ""));
  }
}

Seeds setting_seeds() {
  Seeds seeds{"CANDOR_PORT_RANGE=4000:5000\r\n# a comment\nCANDOR_IFACE=^eth0,10.0.0.0/8\n"};
  for (const SettingSpec& spec : setting_specs())
    seeds.push_back(std::string(spec.name) + "=" + std::string(spec.default_text));
  return seeds;
}

void run_report(const std::string& input) {
  const auto report = decode_saved_report(input);
  if (!report) return;
  show(*report);
  expect(decode_saved_report(encode_saved_report(*report)).value().ranks == report->ranks);
}

void run_saved_run(const std::string& input) {
  const auto run = cli::bench::load_run(file_with(input));
  if (!run) return;
  expect(!table_report(*run).empty() && !json_report(*run).empty());
  std::ignore = change_report(*run, *run, false);
}

}  // namespace

const Target cards{run_card, card_seeds};
const Target control{run_control, control_seeds};
const Target settings{run_settings, setting_seeds};
const Target reports{run_report, [] { return Seeds{sample("report-format-1.json")}; }};
const Target runs{run_saved_run, [] { return Seeds{sample("bench-format-1.json")}; }};

}  // namespace candor::fuzz
