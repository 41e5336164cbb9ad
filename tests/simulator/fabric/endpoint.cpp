#include "tests/simulator/fabric/endpoint.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

namespace simulator {

Endpoint::Endpoint(const Adapter& opened) : adapter(opened), process(getpid()) {}

void Endpoint::notify(Notice notice) {
  if (Notice* vacancy = notices.vacancy()) {
    *vacancy = notice;
    notices.push();
  } else {
    ++std::atomic_ref(counters.complaints);
    std::fprintf(stderr, "simulator: process %d has too many events, and loses one\n", process);
  }
  wake();
}

void Endpoint::wake() {
  ++doorbell;
  syscall(SYS_futex, &doorbell, FUTEX_WAKE, 1);
}

void Endpoint::sleep(uint32_t seen, std::chrono::nanoseconds longest) {
  const timespec limit{longest.count() / std::nano::den, longest.count() % std::nano::den};
  syscall(SYS_futex, &doorbell, FUTEX_WAIT, seen, &limit);
}

}  // namespace simulator
