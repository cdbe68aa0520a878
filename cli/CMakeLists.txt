file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(landfall ${sources})
set_target_properties(landfall PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES})
target_link_libraries(landfall PRIVATE landfall_options landfall_runs
  landfall_recovery CLI11::CLI11 fmt::fmt TBB::tbb ${CMAKE_DL_LIBS})
target_precompile_headers(landfall REUSE_FROM standard_headers)
target_compile_options(landfall PRIVATE ${LANDFALL_COLD_CODE})
# Optimising the argument parser would double its time to build, and it runs once.
set_source_files_properties(arguments.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS LANDFALL_VERSION="${PROJECT_VERSION}")
landfall_use_bundled_libraries(landfall ../lib)
install(TARGETS landfall COMPONENT landfall)
