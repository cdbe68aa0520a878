if("openmpi" IN_LIST LANDFALL_MPIS)
  landfall_mpi_program(overhead_loops openmpi loops.c)
endif()
