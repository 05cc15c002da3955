recount_library(incident
  SOURCES audit.cpp caveats.cpp chronicle.cpp clues.cpp diagnosis.cpp docket.cpp edits.cpp
          evidence.cpp field_managers.cpp inquiry.cpp leaves.cpp moment.cpp objects.cpp outline.cpp
          record_fields.cpp report.cpp review.cpp scene.cpp selection.cpp status.cpp timeline.cpp why.cpp
  PUBLIC recount::capture
  PRIVATE fmt::fmt)
recount_precompile(recount_incident <fmt/format.h> <simdjson.h>)
