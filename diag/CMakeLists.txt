add_library(candor_diag STATIC catalogue.cpp failure.cpp flight_recorder.cpp log.cpp report.cpp
                               setting_table.cpp settings.cpp)
# Header-only, because the shared fmt would bring the system's libstdc++ into every MPI program.
target_link_libraries(candor_diag PUBLIC fmt::fmt-header-only tl::expected Boost::headers)
