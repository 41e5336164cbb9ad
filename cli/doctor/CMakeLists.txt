# What the command and the job's program share. The probes run the transport's own code.
add_library(candor_doctor STATIC
  binary.cpp check.cpp compare_hosts.cpp diagnosis.cpp encoding.cpp examine.cpp launch.cpp
  pairs.cpp text_report.cpp
  probes/libfabric.cpp probes/loopback.cpp probes/memory.cpp probes/ports.cpp probes/probe.cpp
  probes/stack.cpp probes/system.cpp)
target_link_libraries(candor_doctor PUBLIC candor_cli candor_core ${CMAKE_DL_LIBS})
