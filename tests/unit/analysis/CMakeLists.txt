landfall_unit_test(analysis_test SOURCES *.cpp LIBRARIES landfall_analysis landfall_test_support)
