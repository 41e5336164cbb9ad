// Decides which call fails. docs/testing.md describes the variables that say so.
#pragma once

#include <string_view>

namespace sweep {

// Whether this process is swept, and the code at this address is the library under test.
bool is_swept(const void* caller);

// Counts a call. If it is the one to fail, says so on standard error and sets errno.
bool fails(std::string_view name);

// The definition that this library's own hides.
void* next_definition(const char* name);
using Dlsym = void* (*)(void*, const char*);
Dlsym real_dlsym();

}  // namespace sweep
