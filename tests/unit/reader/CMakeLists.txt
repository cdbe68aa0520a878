landfall_unit_test(reader_test SOURCES *.cpp
  LIBRARIES landfall_load landfall_otf2_read landfall_analysis landfall_reader_support)
