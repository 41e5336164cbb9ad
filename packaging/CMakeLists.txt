# What an install has besides its programs and libraries, and the packages that cpack makes of it.

install(FILES ../LICENSE ../README.md ../CHANGELOG.md DESTINATION share/doc/candor)
install(DIRECTORY ../docs DESTINATION share/doc/candor)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME candor)
install(FILES modulefile DESTINATION share/modulefiles/candor RENAME ${PROJECT_VERSION})
configure_file(candor.pc.in candor.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/candor.pc DESTINATION lib/pkgconfig)

add_custom_command(
  OUTPUT man1/candor.1
  COMMAND ${CMAKE_COMMAND} -D candor=$<TARGET_FILE:candor_command> -D version=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/man_pages.cmake
  DEPENDS candor_command man_pages.cmake VERBATIM)
add_custom_target(man_pages ALL DEPENDS man1/candor.1)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION share/man)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME candor)
set(CPACK_PACKAGE_FILE_NAME candor-${PROJECT_VERSION})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPICH with the Candor transport for RDMA and TCP")
set(CPACK_PACKAGE_DESCRIPTION "It is installed in /opt/candor, and leaves the default MPI as it is.")
set(CPACK_PACKAGE_CONTACT "The Candor authors" CACHE STRING "The maintainer of the .deb")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
include(CPack)
