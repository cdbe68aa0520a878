# The tracer's tables know nothing of MPI, so they are tested alone, and can be under ThreadSanitizer.
set(tables library/request_table.cpp stacks/stack.cpp stacks/stack_cache.cpp stacks/stack_memory.cpp
  stacks/frame_rule.cpp stacks/walk_cache.cpp stacks/modules.cpp preload/dynamic_tables.cpp
  stacks/checked_memory.cpp stacks/instructions.cpp stacks/interrupted_stack.cpp
  stacks/loaded_code.cpp stacks/unwind_tables.cpp preload/own_work.cpp sampling/sample_ring.cpp disk/journal_space.cpp
  sampling/sample_signal.cpp)
list(TRANSFORM tables PREPEND ${PROJECT_SOURCE_DIR}/tracer/)
landfall_unit_test(tracer_test SOURCES *.cpp ${tables} LIBRARIES landfall_journal)
target_link_options(tracer_test PRIVATE -static-libgcc LINKER:--wrap=dl_iterate_phdr)
