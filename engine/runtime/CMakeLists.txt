recount_library(runtime
  SOURCES runtime.cpp test_kit.cpp work_queue.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
