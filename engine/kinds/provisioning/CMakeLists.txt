recount_library(provisioning
  SOURCES children.cpp pass.cpp policies.cpp request.cpp sighting.cpp tracking.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(provisioning detail.cpp family.cpp relatives.cpp)
