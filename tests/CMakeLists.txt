add_subdirectory(cli)
add_subdirectory(regcache)
add_subdirectory(simulator)
add_subdirectory(sweep)

add_executable(unit_tests
  unit/addresses_test.cpp unit/control_test.cpp unit/matching_test.cpp unit/path_test.cpp
  unit/peer_state_test.cpp unit/report_test.cpp unit/settings_test.cpp unit/stream_test.cpp)
target_link_libraries(unit_tests PRIVATE candor_core GTest::gmock GTest::gtest_main)
# It visits many thousands of states.
set_source_files_properties(unit/peer_state_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
add_test(NAME unit COMMAND unit_tests)

add_executable(link_tests link/conformance_test.cpp link/harness.cpp link/scale_test.cpp)
target_link_libraries(link_tests PRIVATE candor_core GTest::gmock GTest::gtest_main)
add_test(NAME link_tcp COMMAND link_tests --gtest_filter=tcp/*)
set(simulate ${PROJECT_SOURCE_DIR}/scripts/simulate --build ${PROJECT_BINARY_DIR})
add_test(NAME link_simulated COMMAND ${simulate} infiniband $<TARGET_FILE:link_tests>
                                     --gtest_filter=verbs/*:Verbs*:Simulated*)
set_tests_properties(unit link_tcp link_simulated PROPERTIES LABELS unit TIMEOUT 300)

add_executable(waits_tests unit/stall_test.cpp unit/status_test.cpp)
target_link_libraries(waits_tests PRIVATE candor_core candor_status GTest::gmock GTest::gtest_main)
add_test(NAME waits COMMAND waits_tests)
set_tests_properties(waits PROPERTIES LABELS unit TIMEOUT 300)

set(guest ${PROJECT_SOURCE_DIR}/scripts/guest --expect-rdma)
add_test(NAME link_verbs COMMAND ${guest} $<TARGET_FILE:link_tests> --gtest_filter=verbs/*:Verbs*)
add_test(NAME regcache_verbs COMMAND ${guest} $<TARGET_FILE:regcache_rdma_tests>)
set_tests_properties(link_verbs regcache_verbs PROPERTIES LABELS guest RUN_SERIAL TRUE)

if(CANDOR_BUILD_MPICH)
  # An MPI program with many scenarios. It is compiled against the stage, and runs on the install.
  add_executable(scenarios mpi/main.cpp mpi/connections.cpp mpi/faults.cpp mpi/memory.cpp mpi/messages.cpp
                           mpi/misbehaviour.cpp mpi/recovery.cpp mpi/tools.cpp mpi/waits.cpp)
  link_to_staged_mpich(scenarios)
  target_compile_options(scenarios PRIVATE -O2)
  target_link_options(scenarios PRIVATE LINKER:-rpath,${CMAKE_INSTALL_PREFIX}/lib)
  target_link_libraries(scenarios PRIVATE Threads::Threads)

  add_executable(job_tests job/hosts_test.cpp job/install_test.cpp job/job.cpp job/memory_test.cpp
                           job/messages_test.cpp job/reports_test.cpp
                           job/launcher_test.cpp job/tools_test.cpp job/simulated.cpp
                           job/addressing_test.cpp job/devices_test.cpp job/founding_test.cpp
                           job/recovery_test.cpp job/kernel_test.cpp job/two_guests_test.cpp
                           job/sweep_test.cpp job/calls_test.cpp job/catalogue_test.cpp
                           job/doctor_test.cpp job/saved_reports_test.cpp
                           job/stall_test.cpp job/status_test.cpp)
  target_link_libraries(job_tests PRIVATE candor_cli candor_diag nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
  execute_process(COMMAND gcc -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_definitions(job_tests PRIVATE ASAN_LIBRARY="${asan}" INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}"
                             SCENARIOS="$<TARGET_FILE:scenarios>" CHECKOUT="${PROJECT_SOURCE_DIR}"
                             BUILD_DIR="${PROJECT_BINARY_DIR}")
  add_dependencies(job_tests scenarios simulator sweep)
  add_test(NAME jobs_tcp COMMAND job_tests --gtest_filter=tcp/*:Host* --gtest_output=json:jobs_tcp.json)
  add_test(NAME jobs_simulated COMMAND job_tests --gtest_filter=Simulated*
                                       --gtest_output=json:jobs_simulated.json)
  set_tests_properties(jobs_tcp jobs_simulated PROPERTIES FIXTURES_SETUP provoked)
  add_test(NAME jobs_catalogue COMMAND job_tests --gtest_filter=Catalogue*)
  set_tests_properties(jobs_catalogue PROPERTIES FIXTURES_REQUIRED provoked)
  add_test(NAME jobs_sweep COMMAND ${simulate} roce-only $<TARGET_FILE:job_tests> --gtest_filter=*Sweep*)
  set_tests_properties(jobs_tcp jobs_simulated jobs_catalogue jobs_sweep PROPERTIES LABELS mpi RUN_SERIAL TRUE)

  add_test(NAME jobs_verbs COMMAND ${guest} --memory 6G $<TARGET_FILE:job_tests> --gtest_filter=verbs/*:Guest*)
  add_test(NAME jobs_two_guests COMMAND ${guest} --hosts 2 --memory 2G $<TARGET_FILE:job_tests>
                                        --gtest_filter=TwoGuests*)
  set_tests_properties(jobs_verbs jobs_two_guests PROPERTIES LABELS guest RUN_SERIAL TRUE)
endif()
