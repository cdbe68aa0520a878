if(NOT LANDFALL_MPIS)
  return()
endif()

add_executable(mpi_job mpi_job.cpp)
target_link_libraries(mpi_job PRIVATE landfall_model ${CMAKE_DL_LIBS})
target_precompile_headers(mpi_job REUSE_FROM standard_headers)

landfall_pytests()
