# Finds each installed kind of MPI by its compiler wrapper, the default one first.
#
# Sets LANDFALL_MPIS to a list of "openmpi" and "mpich", and for each NAME of those:
# NAME_MPICC, NAME_INCLUDES and NAME_LINK_OPTIONS.

set(LANDFALL_MPICC "" CACHE STRING
  "The mpicc of each MPI to build a tracer for; empty for all that are found")

set(wrappers ${LANDFALL_MPICC})
if(NOT wrappers)
  set(wrappers ${MPI_C_COMPILER} mpicc mpicc.openmpi mpicc.mpich mpiicx mpiicc cc)
endif()

# Sets RESULT to the words that PROGRAM adds to a compiler's command; empty if it links no MPI.
# The second question is for Cray's `cc`, which has no -show.
function(landfall_ask_wrapper program result)
  set(${result} "" PARENT_SCOPE)
  foreach(question -show --cray-print-opts=all)
    execute_process(COMMAND ${program} ${question}
      RESULT_VARIABLE status OUTPUT_VARIABLE command ERROR_QUIET)
    if(status EQUAL 0 AND command MATCHES "(^|[ ,])-l[^ ,]*mpi")
      separate_arguments(words UNIX_COMMAND "${command}")
      set(${result} ${words} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

set(LANDFALL_MPIS "")
foreach(wrapper IN LISTS wrappers)
  unset(program)
  find_program(program ${wrapper} NO_CACHE)
  if(NOT program)
    continue()
  endif()
  landfall_ask_wrapper(${program} words)
  if(NOT words)
    continue()
  endif()
  set(includes ${words})
  list(FILTER includes INCLUDE REGEX "^-I")
  list(TRANSFORM includes REPLACE "^-I" "")
  unset(header)
  # A wrapper does not name a folder in which the compiler looks anyway.
  find_file(header mpi.h PATHS ${includes} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES}
    NO_DEFAULT_PATH NO_CACHE)
  if(NOT header)
    continue()
  endif()
  file(STRINGS ${header} is_open_mpi REGEX "^#define OPEN_MPI ")
  if(is_open_mpi)
    set(name openmpi)
  else()
    set(name mpich)
  endif()
  if(NOT name IN_LIST LANDFALL_MPIS)
    list(APPEND LANDFALL_MPIS ${name})
    list(FILTER words INCLUDE REGEX "^-(L|l|Wl,)")
    set(${name}_MPICC ${program})
    set(${name}_INCLUDES ${includes})
    list(JOIN words " " ${name}_LINK_OPTIONS)
    message(STATUS "Building a tracer for ${name}: ${program}")
  endif()
endforeach()

if(NOT LANDFALL_MPIS)
  message(STATUS "No MPI was found: building without the tracer")
endif()

# landfall_use_mpi(TARGET MPI): builds a C target for one of LANDFALL_MPIS.
function(landfall_use_mpi target mpi)
  target_include_directories(${target} SYSTEM PRIVATE ${${mpi}_INCLUDES})
  target_link_libraries(${target} PRIVATE landfall_options ${${mpi}_LINK_OPTIONS} Threads::Threads)
  # GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
  target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
endfunction()
