landfall_library(landfall_analysis
  SOURCES *.cpp */*.cpp */*/*.cpp
  PUBLIC landfall_model landfall_shards PRIVATE fmt::fmt TBB::tbb)
target_compile_options(landfall_analysis PRIVATE ${LANDFALL_HOT_CODE})
