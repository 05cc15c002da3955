recount_library(journal
  SOURCES base/bytes.cpp base/compression.cpp base/file.cpp rocksdb/directory.cpp rocksdb/head_mark.cpp journal.cpp pruning.cpp
          rocksdb/rocks_files.cpp rocksdb/rocks_salvage.cpp rocksdb/rocks_store.cpp salvage.cpp base/temp_file.cpp base/temp_directory.cpp base/temp_store.cpp base/sequence.cpp
  PRIVATE fmt::fmt PkgConfig::recount_rocksdb PkgConfig::recount_xxhash PkgConfig::recount_zstd)
