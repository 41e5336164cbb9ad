#include "diag/exception_report.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "diag/catalogue.h"
#include "diag/text.h"

namespace candor {

const char* print_report_of(const std::exception& error) {
  const char* summary = dynamic_cast<const std::bad_alloc*>(&error) != nullptr
                            ? "a rank has run out of memory"
                            : "a library has failed inside Candor";
  const CatalogueEntry& entry = describe(Code::out_of_resources);
  utsname system{};
  uname(&system);
  std::array<char, 1024> text{};
  const auto end =
      fmt::format_to_n(text.data(), text.size(),
                       "candor: error[{0}]: {1}\n"
                       "  where:  process {2} on {3}\n"
                       "  cause:  {4:.200}\n"
                       "  fix:    {5}\n"
                       "  more:   candor explain {0}\n",
                       entry.name, summary, getpid(), +system.nodename, error.what(), entry.fix);
  write_all(STDERR_FILENO, {text.data(), end.out});
  return summary;
}

}  // namespace candor
