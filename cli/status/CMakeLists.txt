add_library(candor_status STATIC blame.cpp canvass.cpp inquirer.cpp job_text.cpp json_views.cpp
                                 local_jobs.cpp rank_text.cpp wording.cpp)
target_link_libraries(candor_status PUBLIC candor_cli candor_connmgr)

target_sources(candor_command PRIVATE command_line.cpp)
target_link_libraries(candor_command PRIVATE candor_status)
