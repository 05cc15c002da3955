recount_library(generic
  MACHINES generic.cpp
  SOURCES verdict.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(generic reading.cpp)
