add_subdirectory(cli)
add_subdirectory(costs)
add_subdirectory(regcache)
add_subdirectory(simulator)
add_subdirectory(sweep)

set(simulate ${PROJECT_SOURCE_DIR}/scripts/simulate --build ${PROJECT_BINARY_DIR})
set(guest ${PROJECT_SOURCE_DIR}/scripts/guest --expect-rdma)

# Ranks spin, so no test with the labels mpi, guest or long shares the machine.
function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} FAIL_REGULAR_EXPRESSION "Running 0 tests")
  if(NOT label STREQUAL unit)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL TRUE)
  endif()
endfunction()

add_subdirectory(fuzz)

add_executable(unit_tests
  unit/addresses_test.cpp unit/control_test.cpp unit/matching_test.cpp unit/packing_test.cpp
  unit/path_test.cpp unit/peer_state_test.cpp unit/report_test.cpp unit/settings_test.cpp
  unit/stall_test.cpp unit/status_test.cpp unit/stream_test.cpp)
target_link_libraries(unit_tests PRIVATE candor_core candor_status GTest::gmock GTest::gtest_main)
# It visits many thousands of states.
set_source_files_properties(unit/peer_state_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_labelled_test(unit unit $<TARGET_FILE:unit_tests>)

add_executable(link_tests link/conformance_test.cpp link/harness.cpp link/scale_test.cpp)
target_link_libraries(link_tests PRIVATE candor_core GTest::gmock GTest::gtest_main)
set(link_tests $<TARGET_FILE:link_tests>)
add_labelled_test(link_tcp unit ${link_tests} --gtest_filter=tcp/*)
add_labelled_test(link_ofi unit env FI_PROVIDER=tcp FI_TCP_IFACE=lo ${link_tests} --gtest_filter=ofi/*)
add_labelled_test(link_simulated unit ${simulate} infiniband ${link_tests} --gtest_filter=verbs/*:Verbs*:Simulated*)
add_labelled_test(link_verbs guest ${guest} ${link_tests} --gtest_filter=verbs/*:Verbs*)
add_labelled_test(link_ofi_verbs long ${guest} env FI_PROVIDER=verbs FI_UNIVERSE_SIZE=16 ${link_tests} --gtest_filter=ofi/*)
add_labelled_test(regcache_verbs guest ${guest} $<TARGET_FILE:regcache_rdma_tests>)

add_executable(engine_stress engine/stress_test.cpp)
target_link_libraries(engine_stress PRIVATE candor_library GTest::gtest_main)
set(stress CANDOR_MAX_CONNECTIONS=1 $<TARGET_FILE:engine_stress>)
add_labelled_test(stress_tcp unit env CANDOR_LINK=tcp ${stress})
add_labelled_test(stress_simulated unit ${simulate} infiniband env CANDOR_LINK=verbs ${stress})

add_labelled_test(quickstart unit ${CMAKE_CURRENT_SOURCE_DIR}/install/quickstart_test.sh)

if(NOT CANDOR_BUILD_MPICH)
  return()
endif()

add_labelled_test(packages mpi ${CMAKE_CURRENT_SOURCE_DIR}/install/package_test.sh ${PROJECT_BINARY_DIR} ${CANDOR_CACHE_DIR})

# An MPI program with many scenarios. It is compiled against the stage, and runs on the install.
file(GLOB scenario_sources CONFIGURE_DEPENDS mpi/*.cpp)
add_executable(scenarios ${scenario_sources})
link_to_staged_mpich(scenarios)
target_compile_options(scenarios PRIVATE -O2)
target_link_options(scenarios PRIVATE LINKER:-rpath,${CMAKE_INSTALL_PREFIX}/lib)
target_link_libraries(scenarios PRIVATE Threads::Threads)

file(GLOB job_sources CONFIGURE_DEPENDS job/*.cpp)
add_executable(job_tests ${job_sources})
target_link_libraries(job_tests PRIVATE candor_cli candor_diag nlohmann_json::nlohmann_json
                                        GTest::gmock GTest::gtest_main)
execute_process(COMMAND gcc -print-file-name=libasan.so OUTPUT_VARIABLE asan
                OUTPUT_STRIP_TRAILING_WHITESPACE)
target_compile_definitions(job_tests PRIVATE ASAN_LIBRARY="${asan}" INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}"
                           SCENARIOS="$<TARGET_FILE:scenarios>" CHECKOUT="${PROJECT_SOURCE_DIR}"
                           BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(job_tests scenarios simulator sweep)

# Runs the job tests that match `filter`, after any further arguments. Those that match `slow` make
# a test of their own, with the label long.
function(add_job_tests name label filter slow)
  add_labelled_test(${name} ${label} ${ARGN} $<TARGET_FILE:job_tests> --gtest_filter=${filter}:-${slow})
  add_labelled_test(${name}_long long ${ARGN} $<TARGET_FILE:job_tests> --gtest_filter=${slow})
endfunction()

# The catalogue's test reads the results of the first two.
add_job_tests(jobs_tcp mpi tcp/*:Host* *FourGibibytes:*HardLimit*:Host/HostGrace*/1)
add_job_tests(jobs_simulated mpi Simulated* *Of128Ranks*:*TenThousandCycles*)
foreach(name jobs_tcp jobs_simulated)
  set_tests_properties(${name} PROPERTIES FIXTURES_SETUP provoked ENVIRONMENT GTEST_OUTPUT=json:${name}.json)
endforeach()
add_labelled_test(jobs_catalogue mpi $<TARGET_FILE:job_tests> --gtest_filter=Catalogue*)
set_tests_properties(jobs_catalogue PROPERTIES FIXTURES_REQUIRED provoked)

add_job_tests(jobs_sweep mpi Calls/Sweep* Calls/Sweep*/1:Calls/Sweep*/2 ${simulate} roce-only)
string(JOIN : slow_in_guest Guest*Gibibyte* Guest*LargerThan* GuestHosts* GuestOfi* GuestDoctor*
       GuestStatus* verbs/Connections* verbs/Neighbours* verbs/StoppedRank*)
add_job_tests(jobs_verbs guest verbs/*:Guest* ${slow_in_guest} ${guest} --memory 6G)
add_job_tests(jobs_two_guests guest TwoGuests* TwoGuests*Silent:TwoGuests*Moved ${guest} --hosts 2 --memory 2G)
