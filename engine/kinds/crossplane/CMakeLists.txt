recount_library(crossplane
  MACHINES claim.cpp composite.cpp managed.cpp
  SOURCES assessment.cpp conditions.cpp course.cpp provider.cpp readiness_check.cpp
  PUBLIC recount::runtime recount::generic
  PRIVATE fmt::fmt)
recount_tool_sources(crossplane audit.cpp diagnosis.cpp family.cpp)
