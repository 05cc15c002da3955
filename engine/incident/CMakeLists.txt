recount_library(incident
  SOURCES audit/audit.cpp query/caveats.cpp report/resource_history.cpp timeline/clues.cpp why/diagnosis.cpp audit/discrepancy_tracker.cpp diff/edits.cpp
          query/object_archive.cpp diff/field_managers.cpp why/cause_search.cpp diff/field_map.cpp query/moment.cpp diff/objects.cpp report/outline.cpp
          timeline/record_fields.cpp report/report.cpp audit/comparison.cpp query/cluster_view.cpp query/selection.cpp query/status.cpp timeline/timeline.cpp why/why.cpp
  PUBLIC recount::capture
  PRIVATE fmt::fmt)
recount_precompile(recount_incident <fmt/format.h> <simdjson.h>)
