find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)

add_library(candor_connmgr STATIC
  call.cpp card.cpp channel.cpp connector.cpp control_message.cpp event_loop.cpp evictor.cpp
  follower.cpp handshake.cpp hardware.cpp interfaces.cpp leader.cpp listener.cpp local_socket.cpp
  pair.cpp path.cpp peer_state.cpp ports.cpp relatives.cpp report_tree.cpp socket.cpp verdicts.cpp
  status/process.cpp status/rank_state.cpp status/waits.cpp)
target_include_directories(candor_connmgr SYSTEM PRIVATE ${HWLOC_INCLUDE_DIR})
target_link_libraries(candor_connmgr PUBLIC candor_verbs Threads::Threads
                      PRIVATE nlohmann_json::nlohmann_json ${HWLOC_LIBRARY})
