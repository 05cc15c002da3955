recount_library(runtime
  FOLDERS . testing
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
