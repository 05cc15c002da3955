recount_library(incident
  FOLDERS query diff why audit timeline report
  PUBLIC recount::capture
  PRIVATE fmt::fmt)
