landfall_unit_test(scene_test SOURCES *.cpp LIBRARIES landfall_export landfall_test_support)
