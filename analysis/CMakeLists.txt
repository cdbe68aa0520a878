landfall_library(landfall_analysis
  SOURCES *.cpp delays/*.cpp findings/*.cpp findings/costs/*.cpp findings/deadlock/*.cpp
    findings/places/*.cpp findings/waiting/*.cpp ledger/*.cpp links/*.cpp replay/*.cpp steps/*.cpp
  PUBLIC landfall_model landfall_shards PRIVATE fmt::fmt TBB::tbb)
