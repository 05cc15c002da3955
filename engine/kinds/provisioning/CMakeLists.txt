recount_library(provisioning
  MACHINES machine/children.cpp machine/request.cpp
  SOURCES machine/pass.cpp machine/policies.cpp machine/sighting.cpp machine/tracking.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(provisioning adapter/audit.cpp adapter/diagnosis.cpp adapter/detail.cpp adapter/family.cpp adapter/relatives.cpp)
