# The tracer's tables know nothing of MPI, so they are tested alone, and can be under ThreadSanitizer.
set(tables request_table.cpp stack.cpp stack_cache.cpp stack_memory.cpp frame_rule.cpp
  walk_cache.cpp modules.cpp dynamic_tables.cpp activity.cpp journal_space.cpp)
list(TRANSFORM tables PREPEND ${PROJECT_SOURCE_DIR}/tracer/)
landfall_unit_test(tracer_test SOURCES *.cpp ${tables} LIBRARIES landfall_journal)
target_link_options(tracer_test PRIVATE -static-libgcc)
