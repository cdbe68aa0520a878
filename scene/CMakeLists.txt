landfall_library(landfall_scene SOURCES *.cpp index/*.cpp draw/*.cpp
  PUBLIC landfall_analysis PRIVATE fmt::fmt)
set_source_files_properties(handover.cpp PROPERTIES
  COMPILE_DEFINITIONS LANDFALL_VERSION="${PROJECT_VERSION}")
