add_executable(cli_test command_test.cpp comparison_test.cpp input_test.cpp process_test.cpp
                        sides_test.cpp)
target_link_libraries(cli_test PRIVATE candor_cli GTest::gmock GTest::gtest_main)
target_compile_definitions(cli_test PRIVATE CANDOR_COMMAND="$<TARGET_FILE:candor_command>"
                                            FAKE_MPI="${CMAKE_CURRENT_SOURCE_DIR}/fake_mpi"
                                            SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_dependencies(cli_test candor_command)
add_test(NAME cli COMMAND cli_test)
set_tests_properties(cli PROPERTIES LABELS unit TIMEOUT 300)

add_executable(installed_bench_test installed_test.cpp)
target_link_libraries(installed_bench_test PRIVATE candor_cli GTest::gmock GTest::gtest_main)
target_compile_definitions(installed_bench_test PRIVATE INSTALL_PREFIX="${CMAKE_INSTALL_PREFIX}"
                           SIMULATE="${PROJECT_SOURCE_DIR}/scripts/simulate --build ${PROJECT_BINARY_DIR}")
add_test(NAME installed_bench COMMAND installed_bench_test)
# Its ranks bind themselves to the first two cores.
set_tests_properties(installed_bench PROPERTIES LABELS mpi RUN_SERIAL TRUE TIMEOUT 600)

add_library(fake_libfabric SHARED fake_libfabric.cpp)
set_target_properties(fake_libfabric PROPERTIES OUTPUT_NAME fabric SOVERSION 1
                      CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY fake_libfabric)

add_executable(diagnostics_test doctor_host_test.cpp doctor_verdicts_test.cpp explain_test.cpp)
target_link_libraries(diagnostics_test PRIVATE candor_doctor GTest::gmock GTest::gtest_main)
target_compile_definitions(diagnostics_test PRIVATE CANDOR_COMMAND="$<TARGET_FILE:candor_command>"
                           CHECKOUT="${PROJECT_SOURCE_DIR}"
                           FAKE_LIBFABRIC="$<TARGET_FILE_DIR:fake_libfabric>")
add_dependencies(diagnostics_test candor_command fake_libfabric)
add_test(NAME diagnostics COMMAND diagnostics_test)
set_tests_properties(diagnostics PROPERTIES LABELS unit TIMEOUT 300)
