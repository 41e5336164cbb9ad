#include "netmod/status/other_threads.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace candor {
namespace {

namespace fs = std::filesystem;

bool is_ours(const fs::path& thread) {
  std::string name;
  std::ifstream(thread / "comm") >> name;
  return name.starts_with("candor-");
}

bool sleeps_until_woken(const fs::path& thread) {
  std::ifstream call(thread / "syscall");
  long number = 0;
  std::string argument;
  // A futex's fourth argument is its timeout.
  call >> number >> argument >> argument >> argument >> argument;
  return call && number == SYS_futex && argument == "0x0";
}

}  // namespace

bool other_threads_may_act() {
  const std::string self = std::to_string(syscall(SYS_gettid));  // glibc 2.28 has no wrapper
  std::error_code error;
  for (fs::directory_iterator thread("/proc/self/task", error);
       !error && thread != fs::directory_iterator(); thread.increment(error)) {
    const fs::path& path = thread->path();
    if (path.filename() != self && !is_ours(path) && !sleeps_until_woken(path)) return true;
  }
  return static_cast<bool>(error);
}

}  // namespace candor
