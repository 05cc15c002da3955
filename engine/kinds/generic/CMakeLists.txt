recount_library(generic
  MACHINES machine/generic.cpp
  SOURCES machine/verdict.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(generic adapter/reading.cpp)
