# Installs the staged MPICH, and makes its files find the prefix from their own places.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
set(root "$ENV{DESTDIR}${prefix}")
message(STATUS "Installing: MPICH in ${root}")
file(INSTALL ${stage}${placeholder}/ DESTINATION ${prefix} USE_SOURCE_PERMISSIONS MESSAGE_NEVER
     PATTERN *.la EXCLUDE PATTERN doc EXCLUDE)

file(INSTALL ${binary_dir}/mpich-source/COPYRIGHT DESTINATION ${prefix}/share/doc/candor/mpich MESSAGE_NEVER)

execute_process(COMMAND grep -rlF ${placeholder} bin lib --exclude=*.la
                WORKING_DIRECTORY ${stage}${placeholder} OUTPUT_VARIABLE mentions)
string(REGEX MATCHALL "[^\n]+" mentions "${mentions}")
foreach(name ${mentions})
  set(file ${root}/${name})
  file(READ ${file} magic LIMIT 4 HEX)
  if(magic STREQUAL 7f454c46)
    file(READ_ELF ${file} RPATH rpath RUNPATH runpath)
    if("${rpath}${runpath}" MATCHES ${placeholder})
      file(RPATH_CHANGE FILE ${file} OLD_RPATH ${placeholder}/lib NEW_RPATH "$ORIGIN/../lib")
    endif()
    unset(rpath)
    unset(runpath)
  else()
    file(READ ${file} text)
    if(name MATCHES "[.]pc$")
      set(own_prefix [[${pcfiledir}/../..]])
      string(REPLACE " -lhwloc" "" text "${text}") # libmpi links it, and users may lack its -dev
    else()
      set(own_prefix [[$(dirname "$(dirname "$(readlink -f "$0")")")]])
    endif()
    string(REPLACE "\nprefix=${placeholder}\n" "\nprefix=${own_prefix}\n" text "${text}")
    string(REPLACE ${placeholder} [[${prefix}]] text "${text}")
    string(REGEX REPLACE " -L[^ ]*/netmod " " " text "${text}")
    file(WRITE ${file} "${text}")
  endif()
endforeach()

# Programs built against Debian's MPICH ask for the same ABI by these names.
file(CREATE_LINK libmpi.so.12 ${root}/lib/libmpich.so.12 SYMBOLIC)
file(CREATE_LINK libmpicxx.so.12 ${root}/lib/libmpichcxx.so.12 SYMBOLIC)
file(CREATE_LINK libmpifort.so.12 ${root}/lib/libmpichfort.so.12 SYMBOLIC)
