if(NOT LANDFALL_MPIS)
  return()
endif()
# The puzzles' settings are Open MPI's.
if("openmpi" IN_LIST LANDFALL_MPIS)
  set(mpi openmpi)
else()
  list(GET LANDFALL_MPIS 0 mpi)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  list(FILTER sources EXCLUDE REGEX "/team[.]c$")
endif()
add_custom_target(samples)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(sample_${name} ${source})
  # With debug information, and with each MPI call left on its own line.
  target_compile_options(sample_${name} PRIVATE -g -Og)
  landfall_use_mpi(sample_${name} ${mpi})
  set_target_properties(sample_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
  add_dependencies(samples sample_${name})
endforeach()
if(OpenMP_C_FOUND)
  target_link_libraries(sample_team PRIVATE OpenMP::OpenMP_C)
endif()

# What scripts/demo needs. The viewer adds itself.
add_custom_target(demo)
add_dependencies(demo landfall landfall-${mpi} sample_slow_barrier)
