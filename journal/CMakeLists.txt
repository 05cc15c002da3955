pkg_check_modules(RocksDB REQUIRED IMPORTED_TARGET rocksdb>=7.8)
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

recount_library(journal
  SOURCES bytes.cpp compression.cpp file.cpp folder.cpp head_mark.cpp journal.cpp pruning.cpp
          rocks_files.cpp rocks_salvage.cpp rocks_store.cpp salvage.cpp scratch_file.cpp scratch_store.cpp sequence.cpp
  PRIVATE fmt::fmt PkgConfig::RocksDB PkgConfig::xxHash PkgConfig::Zstd)
