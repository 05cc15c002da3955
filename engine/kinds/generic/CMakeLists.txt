recount_library(generic
  SOURCES generic.cpp verdict.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
