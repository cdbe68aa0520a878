# The tests that do not depend on timing, and so may run beside another one. Each has its rough
# length in seconds, by which CTest starts the longest first.
#
# A test that is not listed has the machine to itself. So has a case that is marked with
# `@pytest.mark.alone` in a file that is listed.
set(side_by_side
  analysis_test=30
  building/test_lint=15
  building/test_quick_loop=1
  cli/test_advice=1
  cli/test_exports=2
  cli/test_install=2
  cli/test_predict=1
  cli/test_summary=1
  cli/test_text_stays_text=1
  cli/test_usage=1
  cli/test_view_line=1
  cli/test_wrong_paths=1
  model_test=1
  mpi/test_applications=30
  mpi/test_call_paths=25
  mpi/test_collectives=4
  mpi/test_disks=7
  mpi/test_endings=70
  mpi/test_finalizing=30
  mpi/test_fixtures=1
  mpi/test_guest=25
  mpi/test_languages=15
  mpi/test_launching=30
  mpi/test_libraries=20
  mpi/test_long_runs=100
  mpi/test_reading_journals=2
  mpi/test_recovery=8
  mpi/test_symbols=10
  parallel/test_same_results=55
  parallel/test_working_together=45
  reader/test_foreign=6
  reader/test_resources=15
  reader/test_too_large=9
  reader/test_vite=1
  reader_test=2
  report_test=1
  scene_test=4
  shards_test=1
  statistics_test=1
  tracer_test=4
  viewer/test_render=1
  viewer_test=7)
