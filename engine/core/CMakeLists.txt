recount_library(engine
  FOLDERS model state storage partition replay deploy admin write api replica
  PUBLIC recount::journal Boost::headers cereal::cereal Threads::Threads
  PRIVATE fmt::fmt PkgConfig::recount_xxhash)
