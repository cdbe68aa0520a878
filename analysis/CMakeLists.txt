landfall_library(landfall_analysis
  SOURCES *.cpp */*.cpp */*/*.cpp
  PUBLIC landfall_model landfall_shards PRIVATE fmt::fmt TBB::tbb)
landfall_hot_code(landfall_analysis)
