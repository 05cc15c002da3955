recount_library(generic
  FOLDERS machine
  MACHINES machine/generic.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
