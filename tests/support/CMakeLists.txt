landfall_library(landfall_test_support SOURCES *.cpp PUBLIC landfall_model)
