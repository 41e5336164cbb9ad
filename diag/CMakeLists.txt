add_library(candor_diag STATIC
  catalogue.cpp exception_report.cpp failure.cpp flight_recorder.cpp job_identity.cpp log.cpp
  other_messages.cpp report.cpp report_layout.cpp saved_report.cpp setting_table.cpp settings.cpp
  system_facts.cpp text.cpp)
# Header-only, because the shared fmt would bring the system's libstdc++ into every MPI program.
target_link_libraries(candor_diag PUBLIC fmt::fmt-header-only tl::expected Boost::headers
                                         nlohmann_json::nlohmann_json)
