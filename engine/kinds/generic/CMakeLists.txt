recount_library(generic
  SOURCES generic.cpp verdict.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(generic reading.cpp)
