# What the command and the job's program share.
add_library(candor_doctor STATIC
  binary.cpp check.cpp compare_hosts.cpp diagnosis.cpp encoding.cpp examine.cpp launch.cpp
  pairs.cpp text_report.cpp)
target_link_libraries(candor_doctor PUBLIC candor_cli candor_diag ${CMAKE_DL_LIBS})

# The checks of one host, which run the transport's own code.
add_library(candor_probes STATIC
  probes/libfabric.cpp probes/loopback.cpp probes/memory.cpp probes/ports.cpp probes/probe.cpp
  probes/stack.cpp probes/system.cpp)
target_link_libraries(candor_probes PUBLIC candor_doctor candor_core)
