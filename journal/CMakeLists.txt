recount_library(journal
  SOURCES bytes.cpp compression.cpp file.cpp folder.cpp head_mark.cpp journal.cpp pruning.cpp
          rocks_files.cpp rocks_salvage.cpp rocks_store.cpp salvage.cpp scratch_file.cpp scratch_folder.cpp scratch_store.cpp sequence.cpp
  PRIVATE fmt::fmt PkgConfig::recount_rocksdb PkgConfig::recount_xxhash PkgConfig::recount_zstd)
