find_path(LIBFABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED)

add_library(candor_core STATIC
  key_calls.cpp launcher.cpp losses.cpp other_jobs.cpp rank.cpp reporter.cpp switchboard.cpp
  transport.cpp
  engine/accessor.cpp engine/buffer_faults.cpp engine/engine.cpp engine/exposer.cpp
  engine/fetcher.cpp engine/flow_control.cpp engine/one_sided.cpp engine/packer.cpp
  engine/receiver.cpp engine/reconnect.cpp engine/sender.cpp engine/shutdown.cpp
  link/frame_pool.cpp link/guarded_copy.cpp link/link.cpp link/ofi_connection.cpp
  link/ofi_library.cpp link/ofi_link.cpp link/outbox.cpp link/tcp_link.cpp link/verbs_adapter.cpp
  link/verbs_connection.cpp link/verbs_link.cpp link/verbs_traffic.cpp
  status/activity_monitor.cpp status/inquiry.cpp status/liveness_check.cpp status/mpi_call.cpp
  status/other_threads.cpp status/responder.cpp status/stall_detector.cpp status/stall_search.cpp)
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
