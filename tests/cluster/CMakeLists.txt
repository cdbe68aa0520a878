pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS simulator/*.cpp)
add_executable(simulate_cluster ${sources})
set_target_properties(simulate_cluster PROPERTIES UNITY_BUILD ${LANDFALL_BATCHES})
# Optimising the JSON library would double its time to build.
set_source_files_properties(simulator/main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(simulate_cluster PRIVATE
  landfall_otf2_write landfall_otf2_errors PkgConfig::SIMGRID Boost::context fmt::fmt
  nlohmann_json::nlohmann_json)

landfall_pytests()
