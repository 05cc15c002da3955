recount_library(runtime
  SOURCES explorer.cpp inventor.cpp runtime.cpp test_kit.cpp walk.cpp work_queue.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
