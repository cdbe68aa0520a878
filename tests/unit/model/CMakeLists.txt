landfall_unit_test(model_test SOURCES *.cpp LIBRARIES landfall_model)
