pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

# An index and a connection hold values as this source lays them out, and results that it works out.
list(TRANSFORM LANDFALL_READING_LAYERS PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE folders)
list(TRANSFORM folders APPEND /*.?pp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
file(CONFIGURE OUTPUT sources.txt CONTENT "${sources}")
set(identity ${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp)
add_custom_command(OUTPUT ${identity} DEPENDS ${sources} hash_sources.cmake
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${identity}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/hash_sources.cmake)
set_source_files_properties(${identity} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

landfall_library(landfall_index SOURCES *.cpp
  PUBLIC landfall_report PRIVATE landfall_load landfall_journal PkgConfig::XXHASH fmt::fmt)
target_sources(landfall_index PRIVATE ${identity})
target_compile_options(landfall_index PRIVATE ${LANDFALL_COLD_CODE})
