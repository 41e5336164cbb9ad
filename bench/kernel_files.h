// Reading /proc and /sys.
#ifndef CANDOR_BENCH_KERNEL_FILES_H
#define CANDOR_BENCH_KERNEL_FILES_H

#include <stdint.h>

void for_each_path(const char* pattern, void (*visit)(const char* path, void* context),
                   void* context);

// 7 for "/proc/self/fd/7".
int number_in_name(const char* path);

// The number with which a file starts.
int64_t number_in_file(const char* path, int64_t fallback);

// A number in /proc/self/status, or 0.
int64_t own_status(const char* field);

#endif
