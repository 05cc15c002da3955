recount_library(provisioning
  FOLDERS machine
  MACHINES machine/children.cpp machine/request.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
