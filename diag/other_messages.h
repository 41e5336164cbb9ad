// What other communication libraries print for the faults in the catalogue, so that a search for
// their words finds Candor's page.
#pragma once

#include "diag/catalogue.h"

namespace candor {

struct OtherMessage {
  Code code;
  std::string_view source;
  std::string_view text;  // word for word, without the parts that vary
};

// A message that several faults give is listed for each, the likeliest first.
std::span<const OtherMessage> other_messages();

}  // namespace candor
