add_library(simulator_fabric STATIC fabric/endpoint.cpp fabric/fabric.cpp fabric/heap.cpp)
target_include_directories(simulator_fabric SYSTEM PUBLIC ${IBVERBS_INCLUDE_DIR})
target_link_libraries(simulator_fabric PUBLIC Boost::headers Threads::Threads)

add_executable(simulator_setup setup/adapters.cpp setup/description.cpp setup/host_files.cpp
                               setup/main.cpp)
target_link_libraries(simulator_setup PRIVATE simulator_fabric nlohmann_json::nlohmann_json)

add_library(simulator SHARED
  library/completion_queue.cpp library/completion_state.cpp library/context.cpp library/devices.cpp
  library/event_queue.cpp
  library/faults.cpp library/helpers.cpp library/memory.cpp library/pages.cpp library/queue_pair.cpp
  library/receives.cpp library/region.cpp library/responder.cpp library/routing.cpp
  library/send_queue.cpp library/transitions.cpp library/unsupported.cpp library/wire.cpp)
# It defines functions without regard to their declarations.
set_source_files_properties(library/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(simulator PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1 INTERPROCEDURAL_OPTIMIZATION ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
target_link_libraries(simulator PRIVATE simulator_fabric candor_diag)
target_link_options(simulator PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/versions.map)
add_dependencies(simulator simulator_setup)
# Unlike the other tests, this is timed.
target_compile_options(simulator PRIVATE -O2)
target_compile_options(simulator_fabric PRIVATE -O2)

add_subdirectory(tests)
