if(NOT LANDFALL_MPIS)
  return()
endif()

add_custom_target(mpi_programs)
add_custom_target(mpi_tests)
add_dependencies(mpi_tests landfall tracers mpi_programs)

# Preloaded libraries that stand in for another system or MPI: tests/bin/libNAME.so.
file(GLOB shims CONFIGURE_DEPENDS shims/*.c)
foreach(source IN LISTS shims)
  cmake_path(GET source STEM name)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(mpi_programs ${name})
endforeach()

# Each program is built for each MPI, into tests/bin/NAME/, beside a file that names its mpicc.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(mpi IN LISTS LANDFALL_MPIS)
  set(folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${mpi})
  file(WRITE ${folder}/mpicc.txt "${${mpi}_MPICC}")
  foreach(source IN LISTS programs)
    cmake_path(GET source STEM name)
    add_executable(${mpi}_${name} ${source})
    landfall_use_mpi(${mpi}_${name} ${mpi})
    target_link_libraries(${mpi}_${name} PRIVATE m)
    add_dependencies(mpi_programs ${mpi}_${name})
    # Without optimisation, each call keeps its own line and frame.
    target_compile_options(${mpi}_${name} PRIVATE -O0 -g)
    set_target_properties(${mpi}_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
  endforeach()
endforeach()

# The tests compile these themselves, with various flags. This target tells clang-tidy where mpi.h is.
file(GLOB stacks CONFIGURE_DEPENDS stacks/*.c stacks/*.cpp sampled/*.c sampled/*.cpp)
add_library(stack_programs OBJECT EXCLUDE_FROM_ALL ${stacks})
target_compile_options(stack_programs PRIVATE -fopenmp)
list(GET LANDFALL_MPIS 0 first_mpi)
landfall_use_mpi(stack_programs ${first_mpi})

landfall_pytests()
