#include "cli/bench/build.h"

#include <boost/container_hash/hash.hpp>
#include <cstdlib>

#include "cli/interrupt.h"
#include "cli/process.h"

namespace candor::cli::bench {
namespace {

constexpr Seconds compile_limit{600};

// The run path keeps each program with its own library: several MPIs are all libmpi.so.12, and not
// every mpicc records where. It is the old kind, which LD_LIBRARY_PATH can't override.
Words compile_words(const Install& install) {
  Words words{install.mpicc, "-O2",           "-std=gnu11",
              "-pthread",    "-D_GNU_SOURCE", "-Wl,--disable-new-dtags"};
  words.insert(words.end(), {"-Xlinker", "-rpath", "-Xlinker", install.prefix / "lib"});
  return words;
}

size_t fingerprint(const Install& install, const fs::path& sources) {
  Words inputs = compile_words(install);
  auto files = list_folder(sources);
  files.insert(files.end(), {install.mpicc, install.prefix / "include/mpi.h"});
  for (const auto& file : files) inputs.push_back(read_file(file).value_or(""));
  return boost::hash_value(inputs);
}

// One translation unit, since reading mpi.h takes most of the time, above all in an emulator.
Result<void> write_combined_source(const fs::path& sources, const fs::path& combined) {
  std::string text;
  for (const auto& file : list_folder(sources)) {
    if (file.extension() == ".c")
      text += fmt::format("#include \"{}\"\n", file.filename().string());
  }
  if (text.empty()) return fail("the benchmark's sources are missing from '{}'", sources.string());
  return write_file(combined, text);
}

// A binary package's mpicc may name a compiler that only its build machine had.
Result<std::string> compile(Command command) {
  auto first_try = output_of(command, compile_limit);
  if (first_try || interrupted()) return first_try;
  for (const char* variable : {"MPICH_CC", "OMPI_CC", "I_MPI_CC"}) {
    if (std::getenv(variable) == nullptr) command.environment[variable] = "cc";
  }
  return output_of(command, compile_limit);
}

}  // namespace

Result<fs::path> build_program(const Install& install, const fs::path& sources,
                               const fs::path& work_dir) {
  const auto program =
      work_dir / fmt::format("candor-bench-{:016x}", fingerprint(install, sources));
  if (is_executable(program)) return program;

  // Built aside and then renamed, so that another run never finds half a program.
  const auto scratch = ScratchFolder::create_in(work_dir);
  CANDOR_TRY(scratch);
  const auto combined = scratch->path() / "combined.c";
  const auto built = scratch->path() / "program";
  CANDOR_TRY(write_combined_source(sources, combined));
  Words words = compile_words(install);
  words.insert(words.end(), {"-I", sources, combined, "-o", built});
  if (const auto compiled = compile({words, {}}); !compiled) {
    return fail("cannot build the benchmark: {}", compiled.error());
  }
  std::error_code error;
  fs::rename(built, program, error);
  if (error) return fail("'{}' left no program: {}", install.mpicc.string(), error.message());
  return program;
}

}  // namespace candor::cli::bench
