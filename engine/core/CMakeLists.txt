recount_library(engine
  SOURCES base.cpp catalog.cpp committer.cpp draft.cpp engine.cpp entry_reader.cpp fold.cpp fold_timers.cpp frame.cpp
          handle.cpp index.cpp info.cpp keeper.cpp listing.cpp live.cpp outcome.cpp packer.cpp population.cpp
          prune.cpp receipts.cpp repair.cpp replay.cpp reporter.cpp rules.cpp ruleset.cpp schema.cpp
          replay_check.cpp sending.cpp sheet.cpp snapshot.cpp status.cpp subscription.cpp texts.cpp time.cpp transition.cpp
          verify.cpp wave.cpp world.cpp writer.cpp
  PUBLIC recount::journal Boost::headers cereal::cereal Threads::Threads
  PRIVATE fmt::fmt PkgConfig::recount_xxhash)
recount_precompile(recount_engine <boost/unordered/unordered_flat_set.hpp> <cereal/cereal.hpp> <fmt/format.h>)
