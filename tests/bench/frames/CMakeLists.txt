if(TARGET landfall_viewer)
  add_executable(bench_frames frames.cpp)
  target_link_libraries(bench_frames PRIVATE landfall_viewer landfall_test_support fmt::fmt)
endif()
