landfall_library(landfall_report SOURCES *.cpp */*.cpp
  PUBLIC landfall_analysis landfall_scene
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(landfall_report PRIVATE LANDFALL_VERSION="${PROJECT_VERSION}")
