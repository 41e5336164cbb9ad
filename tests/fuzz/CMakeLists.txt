add_library(fuzz_targets OBJECT fuzzer.cpp text_targets.cpp wire_targets.cpp ../link/harness.cpp)
target_link_libraries(fuzz_targets PUBLIC candor_core candor_status GTest::gtest)
target_compile_definitions(fuzz_targets PUBLIC CHECKOUT="${PROJECT_SOURCE_DIR}")

add_executable(fuzz_replay replay_test.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets GTest::gtest_main)
add_labelled_test(fuzz_replay unit ${simulate} infiniband $<TARGET_FILE:fuzz_replay>)

if(CANDOR_SANITIZE MATCHES fuzzer)
  target_compile_options(fuzz_targets PRIVATE -O1)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
