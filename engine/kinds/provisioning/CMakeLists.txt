recount_library(provisioning
  MACHINES children.cpp request.cpp
  SOURCES pass.cpp policies.cpp sighting.cpp tracking.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(provisioning audit.cpp diagnosis.cpp detail.cpp family.cpp relatives.cpp)
