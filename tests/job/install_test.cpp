// The install is an ordinary MPICH.
#include <fstream>

#include "tests/job/job.h"

namespace candor {
namespace {

using testing::HasSubstr;

const Environment traced_tcp{
    {"MPIR_CVAR_NOLOCAL", "1"}, {"CANDOR_LINK", "tcp"}, {"CANDOR_LOG", "trace"}};

// Prints the library's version, and a sum that has been through MPI-IO.
constexpr const char* c_program = R"(#include <mpi.h>
#include <stdio.h>
int main(int argc, char** argv) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int one = 1, sum = 0, length;
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Get_library_version(version, &length);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 0, &sum, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at_all(file, 0, &one, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  printf("%s sum 0%d\n", version, one);
  return MPI_Finalize();
})";

constexpr const char* fortran_program = R"(program sum
  use mpi_f08
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: total, length
  call MPI_Init()
  call MPI_Get_library_version(version, length)
  call MPI_Allreduce(1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  print '(a, " sum ", i2.2)', version(1:length), total
  call MPI_Finalize()
end program
)";

void builds_and_runs(const std::string& compiler, const std::string& name, const char* text,
                     Environment environment = {}) {
  const ScratchFolder folder;
  const std::string program = folder.path + "/program";
  std::ofstream(folder.path + "/" + name) << text;
  const Outcome build = run(Words{compiler, folder.path + "/" + name, "-o", program});
  ASSERT_TRUE(build.succeeded) << build;
  environment.insert(traced_tcp.begin(), traced_tcp.end());
  const Outcome outcome =
      run({bin + "mpiexec", "-n", "2", program, folder.path + "/file"}, environment);
  EXPECT_TRUE(outcome.succeeded) << outcome;
  for (const char* fact : {"ch4:candor", "sum 02", "connected to rank 1 over tcp"})
    EXPECT_THAT(outcome.output, HasSubstr(fact));
}

TEST(HostInstall, NamesItsDevice) {
  EXPECT_THAT(run(Words{bin + "mpichversion"}).output, HasSubstr("ch4:candor"));
}

TEST(HostInstall, BuildsC) { builds_and_runs(bin + "mpicc", "a.c", c_program); }
TEST(HostInstall, BuildsCxx) { builds_and_runs(bin + "mpicxx", "a.cpp", c_program); }
TEST(HostInstall, BuildsFortran) { builds_and_runs(bin + "mpifort", "a.f90", fortran_program); }

TEST(HostInstall, ShipsAFortranHaloExchangeThatRuns) {
  const ScratchFolder folder;
  const std::string program = folder.path + "/halo";
  const Outcome built = run(Words{bin + "mpifort", "-ffpe-trap=invalid,zero", "-o", program,
                                  INSTALL_PREFIX "/share/candor/examples/halo.f90"});
  ASSERT_TRUE(built.succeeded) << built;
  const Outcome outcome = run(Words{bin + "mpiexec", "-n", "6", program}, traced_tcp);
  EXPECT_TRUE(outcome.succeeded && !outcome.lines("over tcp").empty()) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("right on 3 x 2 tiles"));
}

TEST(HostInstall, RunsABinaryOfAnotherMpichByLibraryPathAlone) {
  builds_and_runs("mpicc.mpich", "a.c", c_program, {{"LD_LIBRARY_PATH", INSTALL_PREFIX "/lib"}});
}

TEST(HostInstall, ExportsOnlyItsOwnInterfaceAndNeedsNoCxxRuntime) {
  const std::string library = INSTALL_PREFIX "/lib/libcandor.so";
  const Outcome symbols = run(Words{"nm", "-D", "--defined-only", library});
  EXPECT_THAT(symbols.lines("000"), testing::AllOf(testing::Not(testing::IsEmpty()),
                                                   testing::Each(HasSubstr(" candor_"))));
  EXPECT_THAT(
      run(Words{"readelf", "-d", library}).lines("NEEDED"),
      testing::AllOf(testing::Contains(HasSubstr("libc.so")),
                     testing::Each(testing::Not(testing::ContainsRegex("stdc|verbs|fmt")))));
}

}  // namespace
}  // namespace candor
