landfall_library(landfall_analysis SOURCES *.cpp findings/*.cpp
  PUBLIC landfall_model PRIVATE fmt::fmt TBB::tbb)
