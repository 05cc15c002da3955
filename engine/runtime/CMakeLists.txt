recount_library(runtime
  SOURCES testing/explorer.cpp testing/value_generator.cpp runtime.cpp testing/test_kit.cpp testing/walk.cpp work_queue.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
