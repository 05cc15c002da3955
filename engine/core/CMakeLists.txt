find_package(Boost 1.81 REQUIRED)
find_package(cereal REQUIRED)

recount_library(engine
  SOURCES catalog.cpp engine.cpp field_printer.cpp fold.cpp frame.cpp replay.cpp report.cpp
          resource.cpp rules.cpp ruleset.cpp snapshot.cpp status.cpp time.cpp transition.cpp
          verify.cpp wave.cpp world.cpp writer.cpp
  PUBLIC recount::journal Boost::headers cereal::cereal
  PRIVATE fmt::fmt PkgConfig::xxHash)
