cmake_minimum_required(VERSION 3.22)
project(Landfall VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "MPI tracer and timeline viewer that shows where messages really complete")

option(LANDFALL_TRACER "Build the tracer and the samples, if MPI is found" ON)
option(LANDFALL_VIEWER "Build the viewer, if Qt 6 is found" ON)
option(LANDFALL_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests and benchmarks" ON)

include(cmake/settings.cmake)
include(cmake/targets.cmake)
include(cmake/bundling.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET otf2)
if(LANDFALL_TRACER)
  include(cmake/find_mpis.cmake)
endif()
if(LANDFALL_VIEWER)
  find_package(Qt6 QUIET COMPONENTS Widgets)
  if(NOT Qt6Widgets_FOUND)
    message(STATUS "Qt 6 Widgets was not found: building without the viewer")
  endif()
endif()
# Before glibc 2.34 this may be -pthread. In compiling that only defines a macro which glibc ignores,
# but for which GCC refuses a precompiled header.
set_target_properties(Threads::Threads PROPERTIES INTERFACE_COMPILE_OPTIONS "")

set(LANDFALL_READING_LAYERS model shards formats analysis scene report index query)
foreach(layer IN ITEMS ${LANDFALL_READING_LAYERS} runs shards/mpi tracer samples cli viewer)
  add_subdirectory(${layer})
endforeach()

include(cmake/packaging.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
