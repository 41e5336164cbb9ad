# Linked to the real libibverbs, like any other program.
add_executable(verbs_tests devices_test.cpp end.cpp faults_test.cpp queues_test.cpp refusals_test.cpp
                           scenarios_test.cpp strictness_test.cpp transfers_test.cpp)
target_link_libraries(verbs_tests PRIVATE ${IBVERBS_LIBRARY} hwloc GTest::gtest_main)
add_dependencies(verbs_tests simulator)

function(add_simulator_test name label)
  add_test(NAME simulator_${name} COMMAND ${ARGN})
  set_tests_properties(simulator_${name} PROPERTIES LABELS ${label} TIMEOUT 300
                       FAIL_REGULAR_EXPRESSION "Running 0 tests")
endfunction()

function(add_verbs_test name scenario filter)
  add_simulator_test(${name} unit ${PROJECT_SOURCE_DIR}/scripts/simulate --build ${PROJECT_BINARY_DIR}
                     ${scenario} $<TARGET_FILE:verbs_tests> --gtest_filter=${filter})
endfunction()

set(conformance *Transfers.*:Refusals.*)
add_verbs_test(infiniband infiniband ${conformance})
add_verbs_test(roce_only roce-only ${conformance}:RoceOnly.*)
add_verbs_test(scif_cards scif-cards ScifCards.*)
add_verbs_test(stale_key stale-key StaleKey.*)
add_verbs_test(no_stack no-stack NoStack.*)
add_verbs_test(small_mtt small-mtt SmallMtt.*)
add_verbs_test(oddities ${CMAKE_CURRENT_SOURCE_DIR}/oddities.json Oddities.*:Strictness*)
add_verbs_test(flap ${CMAKE_CURRENT_SOURCE_DIR}/flap.json Flap.*)
add_verbs_test(devices ${CMAKE_CURRENT_SOURCE_DIR}/devices.json Devices.*:Queues.*)
add_verbs_test(faults ${CMAKE_CURRENT_SOURCE_DIR}/faults.json Faults.*)
add_verbs_test(timed ${CMAKE_CURRENT_SOURCE_DIR}/timed.json Timed.*)

add_simulator_test(matches_soft_roce guest ${PROJECT_SOURCE_DIR}/scripts/guest --expect-rdma
                   $<TARGET_FILE:verbs_tests> --gtest_filter=${conformance})

set_tests_properties(simulator_matches_soft_roce PROPERTIES RUN_SERIAL TRUE)

add_simulator_test(script unit ${CMAKE_CURRENT_SOURCE_DIR}/script_test.sh ${PROJECT_BINARY_DIR})

