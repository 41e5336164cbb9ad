// Notices, and reports, buffers that are freed or changed while their transfer runs.
#pragma once

#include <optional>

#include "diag/settings.h"
#include "netmod/engine/records.h"

namespace candor::engine {

extern const candor_error buffer_fault_error;

// Of a buffer that is known to be valid.
size_t first_fingerprint(Bytes buffer, BufferCheck check);
// Nothing if the buffer can no longer be read.
std::optional<size_t> last_fingerprint(Bytes buffer, BufferCheck check);

struct BufferUse {
  candor_role role;
  Bytes buffer;
  std::string during;
};

Failure buffer_unmapped(const BufferUse& use, SourceLocation location = SourceLocation::here());
Failure buffer_changed(const BufferUse& use, SourceLocation location = SourceLocation::here());

}  // namespace candor::engine
