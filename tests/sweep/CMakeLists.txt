add_library(sweep MODULE plan.cpp sockets.cpp verbs.cpp)
target_include_directories(sweep SYSTEM PRIVATE ${IBVERBS_INCLUDE_DIR})
target_link_libraries(sweep PRIVATE ${CMAKE_DL_LIBS})
# Its dlsym relies on a tail call, and a fortified recv cannot be redefined.
target_compile_options(sweep PRIVATE -O2 -fno-sanitize=all -U_FORTIFY_SOURCE)

add_executable(sweep_probe probe.cpp)
target_include_directories(sweep_probe SYSTEM PRIVATE ${IBVERBS_INCLUDE_DIR})
target_link_libraries(sweep_probe PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(sweep_probe sweep simulator)

add_test(NAME sweep_tool COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sweep_tool_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(sweep_tool PROPERTIES LABELS unit TIMEOUT 300)
