# What scripts/costs measures. None of it is a test.
find_package(benchmark REQUIRED)

add_executable(idle_benchmark idle_benchmark.cpp ../link/harness.cpp)
target_link_libraries(idle_benchmark PRIVATE candor_core GTest::gtest benchmark::benchmark_main)

add_executable(bare_socket bare_socket.c ../../bench/binding.c ../../bench/kernel_files.c)
target_compile_definitions(bare_socket PRIVATE _GNU_SOURCE)
target_compile_options(bare_socket PRIVATE -O2)

if(CANDOR_BUILD_MPICH)
  # The script runs this one program on each MPI that has the MPICH ABI.
  add_executable(turns turns.c)
  link_to_staged_mpich(turns)
  target_compile_definitions(turns PRIVATE _GNU_SOURCE)
  target_compile_options(turns PRIVATE -O2)
  set_target_properties(turns PROPERTIES ENABLE_EXPORTS ON)
endif()
