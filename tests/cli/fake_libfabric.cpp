// A libfabric that offers two providers, or misbehaves as FAKE_LIBFABRIC says.
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

struct Info {
  const Info* next;
  const char* text;
};

extern "C" {

uint32_t fi_version() { return 1 << 16 | 17; }

int fi_getinfo(uint32_t /*version*/, const char* /*node*/, const char* /*service*/,
               uint64_t /*flags*/, const Info* /*hints*/, const Info** first) {
  static constexpr Info tcp{nullptr, "fi_info:\n    prov_name: tcp;ofi_rxm\n    version: 1\n"};
  static constexpr Info efa{&tcp, "fi_info:\n    prov_name: efa\n"};
  if (const char* fault = std::getenv("FAKE_LIBFABRIC")) {
    std::fputs("provider \033[31mupset", stderr);
    if (fault == std::string_view("dies")) std::raise(SIGKILL);
    sleep(60);
  }
  *first = &efa;
  return 0;
}

void fi_freeinfo(Info* /*first*/) {}

const char* fi_tostr(const Info* info, int /*type*/) { return info->text; }
}
