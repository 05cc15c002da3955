recount_library(crossplane
  SOURCES assessment.cpp claim.cpp composite.cpp conditions.cpp course.cpp managed.cpp provider.cpp
          readiness_check.cpp
  PUBLIC recount::runtime recount::generic
  PRIVATE fmt::fmt)
recount_tool_sources(crossplane family.cpp)
