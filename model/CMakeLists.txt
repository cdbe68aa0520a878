# The tracer links this too, and drops the functions that it does not call. It can load no libfmt.
landfall_library(landfall_model SOURCES *.cpp PRIVATE fmt::fmt-header-only)
target_compile_options(landfall_model PRIVATE -ffunction-sections -fdata-sections)
