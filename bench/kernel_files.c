#include "kernel_files.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void for_each_path(const char* pattern, void (*visit)(const char* path, void* context),
                   void* context) {
  glob_t found = {0};
  if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
    for (size_t i = 0; i < found.gl_pathc; ++i) visit(found.gl_pathv[i], context);
  }
  globfree(&found);
}

int number_in_name(const char* path) { return (int)strtol(strrchr(path, '/') + 1, NULL, 10); }

int64_t number_in_file(const char* path, int64_t fallback) {
  FILE* file = fopen(path, "r");
  if (!file) return fallback;
  int64_t number = 0;
  if (fscanf(file, "%" SCNd64, &number) != 1) number = fallback;
  fclose(file);
  return number;
}

int64_t own_status(const char* field) {
  FILE* file = fopen("/proc/self/status", "r");
  if (!file) return 0;
  int64_t number = 0;
  for (char line[256]; fgets(line, sizeof line, file);) {
    if (strncmp(line, field, strlen(field)) == 0)
      number = strtoll(line + strlen(field) + 1, NULL, 10);
  }
  fclose(file);
  return number;
}
