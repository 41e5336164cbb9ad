// A failure as a value: what was tried, where in the source, and what is known about why.
#pragma once

#include <string>
#include <tl/expected.hpp>

#include "diag/catalogue.h"
#include "diag/try.h"

namespace candor {

struct SourceLocation {
  const char* file = "";
  int line = 0;

  static constexpr SourceLocation here(const char* file = __builtin_FILE(),
                                       int line = __builtin_LINE()) {
    return {file, line};
  }
};

struct Failure {
  Code code;
  std::string step;  // the call or check that failed, with its arguments
  // Reports with the same code and cause are merged, so this names no rank and no address.
  std::string cause;
  std::string summary;  // replaces the catalogue's, if not empty
  std::string fix;      // likewise
  std::string during;   // the MPI operation
  std::string device;
  std::string peer;     // what the other end saw
  std::string checked;  // the evidence for the cause; like `during`, it may name ranks
  int error_number = 0;
  SourceLocation location = SourceLocation::here();
};

template <typename T = void>
using Result = tl::expected<T, Failure>;

using Failed = tl::unexpected<Failure>;

Failed fail(Code code, std::string step, std::string cause,
            SourceLocation location = SourceLocation::here());

// For a system or verbs call that gave `error_number`; `call` shows its arguments.
Failed call_failed(Code code, int error_number, const std::string& call,
                   SourceLocation location = SourceLocation::here());

// "Cannot allocate memory (errno 12)"
std::string describe_errno(int error_number);

}  // namespace candor
