file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(landfall ${sources})
# One batch: a second one, of a few files, would cost more than it lets run in parallel.
set_target_properties(landfall PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES} UNITY_BUILD_BATCH_SIZE 32)
target_link_libraries(landfall PRIVATE landfall_options landfall_runs
  landfall_recovery CLI11::CLI11 fmt::fmt TBB::tbb ${CMAKE_DL_LIBS})
target_precompile_headers(landfall REUSE_FROM standard_headers)
target_compile_options(landfall PRIVATE ${LANDFALL_COLD_CODE})
# Optimising the argument parser would double its time to build, and it runs once.
set_source_files_properties(arguments.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS LANDFALL_VERSION="${PROJECT_VERSION}")
landfall_use_bundled_libraries(landfall ../lib)
install(TARGETS landfall COMPONENT landfall)
