recount_library(crossplane
  FOLDERS machine
  MACHINES machine/claim.cpp machine/composite.cpp machine/managed.cpp
  PUBLIC recount::runtime recount::generic
  PRIVATE fmt::fmt)
