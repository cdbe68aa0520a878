# One module for each MPI, liblandfall-parallel-NAME.so. Unlike the tracer it links that MPI, so each
# is a component and a package of its own.
add_custom_target(parallel_modules)

foreach(mpi IN LISTS LANDFALL_MPIS)
  set(target landfall-parallel-${mpi})
  add_library(${target} MODULE job.cpp)
  landfall_use_mpi(${target} ${mpi})
  target_link_libraries(${target} PRIVATE landfall_model)
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  target_precompile_headers(${target} REUSE_FROM standard_headers)
  target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  add_dependencies(parallel_modules ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib COMPONENT ${mpi})
endforeach()
