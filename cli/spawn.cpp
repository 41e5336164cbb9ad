#include "cli/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace candor::cli {
namespace {

struct SpawnSettings {
  explicit SpawnSettings(int output) {
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // The child must not inherit the mask that defers our own interrupts.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  }
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

Words variables_with(const Environment& overrides) {
  Words variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!overrides.contains(name)) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : overrides)
    variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

std::vector<char*> null_terminated(Words& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Result<pid_t> spawn(const Command& command, int output) {
  const SpawnSettings settings(output);
  Words words = command.words;
  Words variables = variables_with(command.environment);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, words.front().c_str(), &settings.actions, &settings.attributes,
                   null_terminated(words).data(), null_terminated(variables).data());
  if (error != 0) return fail("cannot run '{}': {}", words.front(), std::strerror(error));
  return pid;
}

std::string become(Words words) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  execv(words.front().c_str(), null_terminated(words).data());
  return fmt::format("cannot run '{}': {}", words.front(), std::strerror(errno));
}

}  // namespace candor::cli
