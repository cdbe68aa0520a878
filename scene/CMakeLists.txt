landfall_library(landfall_scene SOURCES *.cpp index/*.cpp draw/*.cpp
  PUBLIC landfall_analysis PRIVATE fmt::fmt)
