recount_library(crossplane
  MACHINES machine/claim.cpp machine/composite.cpp machine/managed.cpp
  SOURCES machine/assessment.cpp machine/conditions.cpp machine/course.cpp machine/provider.cpp machine/readiness_check.cpp
  PUBLIC recount::runtime recount::generic
  PRIVATE fmt::fmt)
recount_tool_sources(crossplane adapter/audit.cpp adapter/diagnosis.cpp adapter/family.cpp)
