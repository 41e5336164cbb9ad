# Patches, configures and compiles MPICH in the cache, then stages it for install.

cmake_minimum_required(VERSION 3.21)
include(${inputs})
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

function(run step directory)
  message(STATUS "MPICH: ${step}")
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${directory} RESULT_VARIABLE status
                  OUTPUT_FILE ${work}/log ERROR_FILE ${work}/log)
  if(NOT status EQUAL 0)
    execute_process(COMMAND tail -n 60 ${work}/log)
    message(FATAL_ERROR "MPICH: ${step} failed (${status}). The whole log is ${work}/log")
  endif()
endfunction()

# Copies only what differs, so that make rebuilds only that.
function(add_shim)
  file(GLOB shim ${checkout}/netmod/mpich/* ${checkout}/netmod/candor.h)
  set(netmod ${work}/source/src/mpid/ch4/netmod/candor)
  file(MAKE_DIRECTORY ${netmod})
  run("adding the shim" ${work} ${CMAKE_COMMAND} -E copy_if_different ${shim} ${netmod})
  file(GLOB sources RELATIVE ${checkout}/netmod/mpich ${checkout}/netmod/mpich/*.c)
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
  # In one unit, two files' static variables of the same name would silently be one.
  string(JOIN "" text "#include \"candor_shim.h\"\n"
         "#pragma GCC diagnostic error \"-Wredundant-decls\"\n" ${sources})
  file(CONFIGURE OUTPUT ${netmod}/whole_shim.c CONTENT "${text}")
endfunction()

function(configure_afresh)
  file(REMOVE_RECURSE ${work})
  file(MAKE_DIRECTORY ${work}/source ${work}/build)
  if(IS_DIRECTORY "${source}")
    run("copying the source" ${work} cp -a "${source}/." source)
  else()
    run("unpacking" ${work}/source tar -xf "${source}" --strip-components=1 --no-same-owner)
  endif()
  foreach(patch ${patches})
    cmake_path(GET patch FILENAME name)
    run("applying ${name}" ${work}/source patch -p1 --batch --forward -i ${patch})
  endforeach()
  add_shim()
  run("autogen.sh (1 minute)" ${work}/source ./autogen.sh ${autogen_options})
  run("configure (1 minute)" ${work}/build ../source/configure ${configure_options})
  file(TOUCH ${work}/configured)
endfunction()

function(record_shim_flags)
  execute_process(
    COMMAND make -s --eval "flags: ; @echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS)"
            flags
    WORKING_DIRECTORY ${work}/build OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE " -I([^/])" " -I${work}/build/\\1" flags "${flags}")
  string(REPLACE " -I" " -isystem " flags "${flags}")
  file(WRITE ${shim_flags} "${flags}")
endfunction()

# Yaksa's default depth of 3 takes six times as long to compile; MPICH 5 uses 2 as well.
set(autogen_options --without-ucx --without-ofi --without-hwloc -yaksa-depth=2)
separate_arguments(extra_options UNIX_COMMAND "${extra_options}")
# With more than one VCI, MPI_Init runs an allgather, which would connect ranks.
set(configure_options
    --prefix=${placeholder} --with-device=ch4:candor --with-ch4-max-vcis=1 --with-pm=hydra
    --enable-cxx --enable-fortran=all --enable-romio --disable-static --disable-maintainer-mode
    --without-cuda --without-hip --without-ze ${compilers} ${extra_options})
if(pmix)
  # Without its own PMI library as well, MPICH would speak only PMIx.
  list(APPEND configure_options --with-pmix=${pmix} --with-pmilib=mpich)
endif()

file(MAKE_DIRECTORY ${cache})
file(LOCK ${cache}/mpich.lock)
find_mpich_source()

file(GLOB patches ${checkout}/patches/*.patch)
set(key "${source_id} ${autogen_options} ${configure_options} ${compiler_versions}")
foreach(input ${patches} ${checkout}/netmod/mpich/Makefile.mk
        ${checkout}/netmod/mpich/errnames.txt ${checkout}/netmod/mpich/subconfigure.m4)
  file(SHA256 ${input} sum)
  string(APPEND key " ${sum}")
endforeach()
string(SHA256 key "${key}")
string(SUBSTRING ${key} 0 16 key)
set(work ${cache}/mpich-${key})

if(EXISTS ${work}/configured)
  add_shim()
else()
  configure_afresh()
endif()

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
unset(ENV{MAKEFLAGS})
# The linker looks here for libmpi's own dependencies when it links MPICH's tools.
string(JOIN : library_path ${core_dir} $ENV{LD_LIBRARY_PATH})
set(ENV{LD_LIBRARY_PATH} ${library_path})
set(make make -j${cores} "CANDOR_LDFLAGS=-L${core_dir} -Wl,-rpath,${placeholder}/lib")
run("compiling (at first, 4 minutes on two cores)" ${work}/build ${make})
file(REMOVE_RECURSE ${stage})
run("staging" ${work}/build ${make} install DESTDIR=${stage})
# Assertions, debugging records and `mpiexec --info` name the cache. Binaries must keep their length.
set(ENV{work} ${work})
file(GLOB_RECURSE staged ${stage}${placeholder}/bin/* ${stage}${placeholder}/lib/*)
foreach(file ${staged})
  if(NOT IS_SYMLINK ${file})
    execute_process(COMMAND perl -0777 -pi -e [[s{\Q$ENV{work}}{"." . "/" x (length($&) - 1)}ge]] ${file}
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
record_shim_flags()
file(CREATE_LINK ${work}/source ${binary_dir}/mpich-source SYMBOLIC)
