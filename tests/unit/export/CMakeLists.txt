landfall_unit_test(export_test SOURCES *.cpp LIBRARIES landfall_export landfall_test_support)
