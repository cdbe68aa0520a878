# For the reader's unit tests, fuzzers and benchmarks.
landfall_library(landfall_reader_support SOURCES support/*.cpp
  PUBLIC landfall_model landfall_otf2_errors)

landfall_pytests()
