# Builds MPICH around the shim. The slow steps happen in a cache outside the checkout.

enable_language(Fortran)

if(DEFINED ENV{XDG_CACHE_HOME})
  set(default_cache "$ENV{XDG_CACHE_HOME}/candor")
else()
  set(default_cache "$ENV{HOME}/.cache/candor")
endif()
set(CANDOR_CACHE_DIR "${default_cache}" CACHE PATH "Where MPICH is downloaded and compiled")
set(CANDOR_MPICH_SOURCE "" CACHE PATH "An MPICH 4.2.1 tarball or folder; downloaded if empty")
set(CANDOR_MPICH_OPTIONS "" CACHE STRING "More options for MPICH's configure")
# Not detected, since an install that links libpmix does not start on a host without it.
set(CANDOR_PMIX "" CACHE PATH "The prefix of OpenPMIx, for launchers that speak only PMIx")
if(CANDOR_PMIX AND NOT EXISTS "${CANDOR_PMIX}/include/pmix.h")
  message(FATAL_ERROR "CANDOR_PMIX is '${CANDOR_PMIX}', which has no include/pmix.h. "
                      "'pkg-config --variable=prefix pmix' prints the folder to give.")
endif()

foreach(path CANDOR_CACHE_DIR CMAKE_BINARY_DIR CMAKE_INSTALL_PREFIX)
  if(${path} MATCHES "[ \t'\"$]")
    message(FATAL_ERROR "MPICH's build and compiler wrappers cannot use a path with spaces, "
                        "quotes or dollar signs. Choose another ${path} than '${${path}}'.")
  endif()
endforeach()

# MPICH is configured for this prefix and moved at install, so one cached build serves any prefix.
set(placeholder /nonexistent/candor-prefix)
set(stage ${PROJECT_BINARY_DIR}/mpich-stage)
set(shim_flags ${PROJECT_BINARY_DIR}/shim-flags.txt)
configure_file(cmake/mpich/inputs.cmake.in mpich-inputs.cmake @ONLY)

file(GLOB inputs CONFIGURE_DEPENDS cmake/mpich/* patches/* netmod/mpich/*)
add_custom_command(
  OUTPUT ${stage}.stamp
  BYPRODUCTS ${shim_flags}
  COMMAND ${CMAKE_COMMAND} -D inputs=${PROJECT_BINARY_DIR}/mpich-inputs.cmake
          -D core_dir=$<TARGET_FILE_DIR:candor_library>
          -P ${PROJECT_SOURCE_DIR}/cmake/mpich/build.cmake
  COMMAND ${CMAKE_COMMAND} -E touch ${stage}.stamp
  DEPENDS ${inputs} netmod/candor.h ${PROJECT_BINARY_DIR}/mpich-inputs.cmake
  COMMENT "Building MPICH"
  USES_TERMINAL VERBATIM)
add_custom_target(mpich ALL DEPENDS ${stage}.stamp)
# Only an order: a change to the core does not rebuild MPICH.
add_dependencies(mpich candor_library)

# Compiles a C++ program against the stage. It needs an RPATH to run on the install.
function(link_to_staged_mpich target)
  add_dependencies(${target} mpich)
  target_include_directories(${target} SYSTEM PRIVATE ${stage}${placeholder}/include)
  target_compile_definitions(${target} PRIVATE MPICH_SKIP_MPICXX)
  target_link_options(${target} PRIVATE -L${stage}${placeholder}/lib
                      LINKER:-rpath-link,$<TARGET_FILE_DIR:candor_library>)
  target_link_libraries(${target} PRIVATE -lmpi)
endfunction()

install(CODE "include(${PROJECT_BINARY_DIR}/mpich-inputs.cmake)")
install(SCRIPT cmake/mpich/install.cmake)

if(CANDOR_TESTS)
  # Others compile our C. Doing it again under our own warnings also shows it to the linter.
  file(GLOB shim_sources CONFIGURE_DEPENDS netmod/mpich/*.c)
  add_library(shim_check OBJECT ${shim_sources})
  target_include_directories(shim_check PRIVATE netmod)
  target_compile_options(shim_check PRIVATE @${shim_flags} -O0 -Wno-unused-parameter)
  add_dependencies(shim_check mpich)

  file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
  add_library(bench_check OBJECT ${bench_sources})
  target_include_directories(bench_check SYSTEM PRIVATE ${stage}${placeholder}/include)
  target_compile_definitions(bench_check PRIVATE _GNU_SOURCE)
  add_dependencies(bench_check mpich)
  set_target_properties(shim_check bench_check PROPERTIES UNITY_BUILD OFF)
endif()
