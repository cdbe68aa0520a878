landfall_library(landfall_export SOURCES *.cpp
  PUBLIC landfall_analysis landfall_scene
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(landfall_export PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
