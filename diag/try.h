#pragma once

#include <tl/expected.hpp>
#include <utility>

// Returns the failure, if `result` holds one, from the enclosing function.
#define CANDOR_TRY(result)                                    \
  do {                                                        \
    if (auto&& tried = (result); !tried) [[unlikely]] {       \
      return ::tl::make_unexpected(std::move(tried.error())); \
    }                                                         \
  } while (false)
