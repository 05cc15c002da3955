recount_library(postgres
  FOLDERS .
  PUBLIC recount::journal
  PRIVATE Boost::headers fmt::fmt PkgConfig::recount_libpq)
