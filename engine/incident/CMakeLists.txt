recount_library(incident USES_JSON
  FOLDERS query diff why audit timeline report
  PUBLIC recount::capture
  PRIVATE fmt::fmt)
