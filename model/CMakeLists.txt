landfall_library(landfall_model SOURCES *.cpp PRIVATE fmt::fmt)
