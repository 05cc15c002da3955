// This reads the files directly because RocksDB's own repair rewrites the folder, and discards a
// whole SST file if one of its blocks is bad.
#include "journal/rocksdb/rocks_salvage.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include <rocksdb/sst_file_reader.h>
#include <rocksdb/write_batch.h>

#include <recount/error.hpp>

#include "journal/base/file.hpp"
#include "journal/rocksdb/rocks_layout.hpp"

namespace recount::journal {
namespace {

namespace fs = std::filesystem;
using Visit = std::function<void(Store::Put)>;

void visit_if_valid(std::size_t family, const rocksdb::Slice& key, const rocksdb::Slice& value,
                    const Visit& visit) {
  if (family < column_families.size() && key.size() == key_size)
    visit({static_cast<Table>(family), {from_big_endian(key.ToStringView()), value.ToString()}});
}

// Returns the lowest key above `bad` at which the SST file is readable again, if there is such a
// key. It doubles its stride until a seek succeeds, and then bisects.
std::optional<std::uint64_t> next_readable_key(rocksdb::SstFileReader& table, std::uint64_t bad) {
  const auto is_readable = [&](std::uint64_t key) {
    const std::unique_ptr<rocksdb::Iterator> iterator(table.NewIterator({}));
    iterator->Seek(big_endian(key));
    return iterator->status().ok();
  };
  std::uint64_t good = bad + 1;
  for (std::uint64_t stride = 1; good > bad && !is_readable(good); stride *= 2)
    good = (bad = good) + stride;
  if (good <= bad) return std::nullopt;
  while (good - bad > 1) {
    const std::uint64_t middle = bad + (good - bad) / 2;
    (is_readable(middle) ? good : bad) = middle;
  }
  return good;
}

// Visits the entries of an SST file, and skips damaged blocks. Returns false if it skipped any.
bool read_table(const fs::path& file, const Visit& visit) {
  rocksdb::SstFileReader table({});
  if (!table.Open(file).ok()) return false;
  const std::size_t family = table.GetTableProperties()->column_family_id;
  bool is_intact = true;
  for (std::optional<std::uint64_t> from = 0; from;) {
    const std::unique_ptr<rocksdb::Iterator> iterator(table.NewIterator({}));
    std::uint64_t reached = *from;
    for (iterator->Seek(big_endian(*from)); iterator->Valid(); iterator->Next()) {
      visit_if_valid(family, iterator->key(), iterator->value(), visit);
      reached = std::max(reached, from_big_endian(iterator->key().ToStringView()));
    }
    if (iterator->status().ok()) break;
    is_intact = false;
    from = next_readable_key(table, reached);
  }
  return is_intact;
}

class BatchReader final : public rocksdb::WriteBatch::Handler {
 public:
  explicit BatchReader(const Visit& visit) : visit_(&visit) {}

  rocksdb::Status PutCF(std::uint32_t family, const rocksdb::Slice& key,
                        const rocksdb::Slice& value) override {
    visit_if_valid(family, key, value, *visit_);
    return {};
  }
  rocksdb::Status DeleteRangeCF(std::uint32_t /*family*/, const rocksdb::Slice& /*first*/,
                                const rocksdb::Slice& /*end*/) override {
    return {};
  }

 private:
  const Visit* visit_;
};

// Visits the entries of a write-ahead log. Returns false if a batch could not be decoded.
//
// A log consists of 32 KiB blocks, and a block consists of fragments. Each fragment has a checksum,
// a length, a type and its bytes. The fragment's checksum is ignored, because every journal value
// has a checksum of its own.
bool read_log(const fs::path& path, const Visit& visit) {
  constexpr std::size_t block_size = 32U << 10U;
  constexpr std::size_t header_size = 7;
  constexpr std::size_t batch_header_size = 12;
  enum Type : std::uint8_t { whole = 1, first, middle, last };
  const File file(path, O_RDONLY);
  BatchReader reader(visit);
  bool is_intact = true;
  std::string batch;
  std::string block;
  for (std::uint64_t at = 0; !(block = file.read(at, block_size)).empty(); at += block_size) {
    for (std::string_view rest = block; rest.size() >= header_size;) {
      const auto byte = [&](std::size_t index) -> std::size_t {
        return static_cast<std::uint8_t>(rest[index]);
      };
      const std::size_t type = byte(6);
      const std::string_view fragment = rest.substr(header_size, byte(4) | byte(5) << 8U);
      if (type == whole || type == first) batch.clear();
      batch += fragment;
      if (type == whole || type == last)
        is_intact &=
            batch.size() >= batch_header_size && rocksdb::WriteBatch(batch).Iterate(&reader).ok();
      rest.remove_prefix(header_size + fragment.size());
    }
  }
  return is_intact;
}

}  // namespace

std::vector<std::string> salvage_rocks(const fs::path& folder, const Visit& visit) {
  std::error_code error;
  std::vector<fs::path> files(fs::directory_iterator(folder, error), {});
  if (error) throw IoError(folder.string() + ": " + error.message());
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::tuple(file.extension() == ".log", file.stem().native().size(), file.stem());
  });
  std::vector<std::string> faults;
  for (const fs::path& file : files) {
    const bool is_intact = file.extension() == ".sst"   ? read_table(file, visit)
                           : file.extension() == ".log" ? read_log(file, visit)
                                                        : true;
    if (!is_intact) faults.push_back(file.string() + " could not be read completely");
  }
  return faults;
}

}  // namespace recount::journal
