find_path(LIBFABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED)

add_library(candor_core STATIC
  asides.cpp launcher.cpp losses.cpp mpi_call.cpp other_jobs.cpp other_threads.cpp pulse.cpp rank.cpp
  reporter.cpp stall.cpp survey.cpp switchboard.cpp transport.cpp vigil.cpp
  engine/buffer_faults.cpp engine/continuity.cpp engine/engine.cpp engine/fetcher.cpp
  engine/flow_control.cpp engine/packer.cpp engine/receiver.cpp engine/sender.cpp
  engine/accessor.cpp engine/exposer.cpp engine/farewell.cpp engine/one_sided.cpp
  link/link.cpp link/ofi_connection.cpp link/ofi_library.cpp link/ofi_link.cpp
  link/frame_pool.cpp link/guarded_copy.cpp link/outbox.cpp link/tcp_link.cpp
  link/verbs_adapter.cpp link/verbs_connection.cpp link/verbs_link.cpp link/verbs_traffic.cpp)
target_include_directories(candor_core SYSTEM PUBLIC ${LIBFABRIC_INCLUDE_DIR})
target_link_libraries(candor_core PUBLIC candor_connmgr candor_regcache)

add_library(candor_library SHARED candor.cpp variables.cpp)
set_target_properties(candor_library PROPERTIES OUTPUT_NAME candor SOVERSION 0)
target_link_libraries(candor_library PRIVATE candor_core)
# The C++ runtime is linked in and hidden, so that the application's own cannot clash with it.
target_link_options(candor_library PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS candor_library LIBRARY DESTINATION lib)
