cmake_minimum_required(VERSION 3.21)
project(Candor VERSION 0.1.0 LANGUAGES C CXX)

option(CANDOR_BUILD_MPICH "Build and install MPICH with the Candor netmod" ON)
option(CANDOR_TESTS "Build the tests" OFF)
option(CANDOR_WERROR "Treat compiler warnings as errors" ${CANDOR_TESTS})
# Most of the compiler's time, and the linter's, would otherwise go to libraries' headers.
option(CMAKE_UNITY_BUILD "Compile each target's C++ as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CANDOR_SANITIZE "" CACHE STRING "Sanitizers for the tests, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(CANDOR_VERSION="${PROJECT_VERSION}")
# Reports name source files relative to the checkout.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CANDOR_WERROR)
  add_compile_options(-Werror)
endif()
if(CANDOR_SANITIZE)
  add_compile_options(-fsanitize=${CANDOR_SANITIZE} -fno-sanitize-recover=all -g1)
  # nlohmann-json reads 1e99 as some integer, which its sender could as well have written.
  add_compile_options(-fno-sanitize=float-cast-overflow)
  add_link_options(-fsanitize=${CANDOR_SANITIZE})
endif()

foreach(part diag verbs regcache connmgr netmod cli bench)
  add_subdirectory(${part})
endforeach()

install(DIRECTORY examples DESTINATION share/candor)

if(CANDOR_BUILD_MPICH)
  include(cmake/mpich.cmake)
  add_subdirectory(cli/doctor/job)
  add_subdirectory(packaging)
endif()

if(CANDOR_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  # Tests build in half the time without optimisation.
  add_compile_options(-O0)
  add_subdirectory(tests)
endif()
