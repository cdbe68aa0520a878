# The tracer's tables know nothing of MPI, so they are tested alone, and can be under ThreadSanitizer.
landfall_unit_test(tracer_test SOURCES *.cpp ${PROJECT_SOURCE_DIR}/tracer/request_table.cpp
  LIBRARIES landfall_journal)
