// A libfabric that offers two providers, or misbehaves as FAKE_LIBFABRIC says.
#include <rdma/fabric.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

uint32_t fi_version() { return FI_VERSION(1, 17); }

int fi_getinfo(uint32_t /*version*/, const char* /*node*/, const char* /*service*/,
               uint64_t /*flags*/, const fi_info* /*hints*/, fi_info** info) {
  static fi_fabric_attr tcp{.prov_name = const_cast<char*>("tcp;ofi_rxm")};
  static fi_fabric_attr efa{.prov_name = const_cast<char*>("efa")};
  static fi_info second{.fabric_attr = &tcp};
  static fi_info first{.next = &second, .fabric_attr = &efa};
  if (const char* fault = std::getenv("FAKE_LIBFABRIC")) {
    std::fputs("provider \033[31mupset", stderr);
    if (fault == std::string_view("dies")) std::raise(SIGKILL);
    sleep(60);
  }
  *info = &first;
  return 0;
}

void fi_freeinfo(fi_info* /*info*/) {}
