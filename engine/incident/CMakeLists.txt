recount_library(incident USES_JSON
  FOLDERS text specs health query diff why audit timeline report
  PUBLIC recount::capture
  PRIVATE fmt::fmt PkgConfig::recount_libyaml)
