# Everything but the parsing of arguments, so that tests can link it.
add_library(candor_cli STATIC
  columns.cpp descendants.cpp files.cpp interrupt.cpp process.cpp progress.cpp spawn.cpp words.cpp
  bench/build.cpp bench/cases.cpp bench/comparison.cpp bench/install.cpp bench/job.cpp
  bench/json_report.cpp bench/launch.cpp bench/placement.cpp bench/prepare.cpp bench/records.cpp
  bench/change_report.cpp bench/plot.cpp bench/saved_run.cpp
  bench/rounds.cpp bench/run.cpp bench/stack.cpp bench/statistics.cpp bench/table_report.cpp)
target_link_libraries(candor_cli PUBLIC candor_diag)

add_subdirectory(doctor)

add_executable(candor_command main.cpp config.cpp explain.cpp explain/lookup.cpp explain/pages.cpp
                              bench/command_line.cpp doctor/command_line.cpp)
set_target_properties(candor_command PROPERTIES OUTPUT_NAME candor)
target_link_libraries(candor_command PRIVATE candor_cli candor_diag candor_doctor CLI11::CLI11)
install(TARGETS candor_command RUNTIME DESTINATION bin)
add_subdirectory(status)
