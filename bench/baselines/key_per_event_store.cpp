#include <algorithm>
#include <array>
#include <chrono>

#include <rocksdb/db.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <boost/endian/buffers.hpp>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "bench/baselines/event_store.hpp"

namespace recount::bench {
namespace {

using BigEndian = boost::endian::big_uint64_buf_t;

template <class Key>
rocksdb::Slice slice_of(const Key& key) {
  return {reinterpret_cast<const char*>(&key), sizeof key};
}

class KeyPerEventStore final : public EventStore {
 public:
  explicit KeyPerEventStore(const std::filesystem::path& folder) : folder_(folder.string()) {
    rocksdb::Options options;
    options.create_if_missing = options.create_missing_column_families = true;
    options.compression = rocksdb::kNoCompression;
    options.allow_concurrent_memtable_write = false;
    rocksdb::BlockBasedTableOptions table;
    table.checksum = rocksdb::kXXH3;
    table.block_size = 32U << 10U;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> opened;
#else
    rocksdb::DB* opened = nullptr;
#endif
    check(rocksdb::DB::Open(options, folder_, {{"default", options}, {"by_resource", options}},
                            &handles, &opened));
    db_ = std::unique_ptr<rocksdb::DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
    events_.reset(handles[0]);
    by_resource_.reset(handles[1]);
  }

  void append(std::span<const AddressedEvent> events) override {
    const std::int64_t now = std::chrono::system_clock::now().time_since_epoch().count();
    batch_.Clear();
    for (const auto& [link, event] : events) {
      encoder_.bytes.clear();
      encoder_(now, link, event.index());
      std::visit(std::ref(encoder_), event);
      const BigEndian sequence(++head_);
      check(batch_.Put(events_.get(), slice_of(sequence), encoder_.bytes));
      check(batch_.Put(by_resource_.get(), slice_of(std::array{BigEndian(link), sequence}), {}));
    }
    check(db_->Write({}, &batch_));
  }

  void load(std::span<const AddressedEvent> events) override {
    constexpr std::size_t many = 10'000;
    for (std::size_t first = 0; first < events.size(); first += many)
      append(events.subspan(first, std::min(many, events.size() - first)));
    for (rocksdb::ColumnFamilyHandle* family : {events_.get(), by_resource_.get()})
      check(db_->CompactRange({}, family, nullptr, nullptr));
  }

  void replay(BareLinks& links) override {
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> cursor(db_->NewIterator(options, events_.get()));
    for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) {
      journal::ByteReader reader(cursor->value().ToStringView());
      reader.signed_varint();
      const auto link = static_cast<LinkNumber>(reader.varint());
      const std::size_t type = reader.varint();
      links.step_stored(link, type, reader.rest());
    }
    check(cursor->status());
  }

 private:
  void check(const rocksdb::Status& status) const {
    if (!status.ok()) throw IoError(folder_ + ": " + status.ToString());
  }

  std::string folder_;
  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> events_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> by_resource_;
  rocksdb::WriteBatch batch_;
  Encoder encoder_;
  std::uint64_t head_ = 0;
};

}  // namespace

std::unique_ptr<EventStore> open_key_per_event(const std::filesystem::path& folder) {
  return std::make_unique<KeyPerEventStore>(folder);
}

}  // namespace recount::bench
