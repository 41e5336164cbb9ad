add_library(candor_regcache STATIC advice.cpp budget.cpp cache.cpp event_reader.cpp key_history.cpp limits.cpp
                                   memory_map.cpp memory_watch.cpp registry.cpp self_test.cpp
                                   userfault.cpp)
target_link_libraries(candor_regcache PUBLIC candor_diag Threads::Threads)
