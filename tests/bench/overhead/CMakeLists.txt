if("openmpi" IN_LIST LANDFALL_MPIS)
  add_executable(overhead_loops loops.c)
  landfall_use_mpi(overhead_loops openmpi)
  add_library(overhead_span MODULE span.c)
  landfall_use_mpi(overhead_span openmpi)
  set_target_properties(overhead_span PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
