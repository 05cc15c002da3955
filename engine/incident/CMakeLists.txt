recount_library(incident
  SOURCES caveats.cpp moment.cpp record_fields.cpp selection.cpp status.cpp timeline.cpp
  PUBLIC recount::capture
  PRIVATE fmt::fmt)
