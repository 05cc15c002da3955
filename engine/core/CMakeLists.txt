recount_library(engine
  SOURCES storage/retention.cpp model/catalog.cpp write/group_commit.cpp admin/staging.cpp api/engine.cpp api/entry_reader.cpp state/fold.cpp state/fold_timers.cpp storage/frame.cpp
          api/handle.cpp storage/index.cpp admin/info.cpp write/maintenance.cpp api/listing.cpp write/engine_impl.cpp model/outcome.cpp storage/compactor.cpp state/resource_pool.cpp
          admin/prune.cpp state/idempotency_keys.cpp admin/repair.cpp replay/replay.cpp state/status_updater.cpp model/rules.cpp model/ruleset.cpp model/schema.cpp
          replay/replay_verifier.cpp write/send.cpp model/packed_status.cpp storage/snapshot.cpp model/status.cpp api/subscription.cpp model/string_pool.cpp model/time.cpp model/transition.cpp
          admin/verify.cpp state/transaction.cpp state/state_store.cpp write/writer.cpp
  PUBLIC recount::journal Boost::headers cereal::cereal Threads::Threads
  PRIVATE fmt::fmt PkgConfig::recount_xxhash)
recount_precompile(recount_engine <boost/unordered/unordered_flat_set.hpp> <cereal/cereal.hpp> <fmt/format.h>)
