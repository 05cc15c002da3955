#include <algorithm>
#include <array>
#include <chrono>

#include <recount/detail/codec.hpp>

#include "bench/baselines/event_store.hpp"
#include "bench/baselines/rocks_database.hpp"

namespace recount::bench {
namespace {

class KeyPerEventStore final : public EventStore {
 public:
  explicit KeyPerEventStore(const std::filesystem::path& folder)
      : db_(folder, {"default", "by_resource"}) {}

  void append(std::span<const AddressedEvent> events) override {
    const std::int64_t now = std::chrono::system_clock::now().time_since_epoch().count();
    batch_.Clear();
    for (const auto& [link, event] : events) {
      encoder_.bytes.clear();
      encoder_(now, link, event.index());
      std::visit(std::ref(encoder_), event);
      const BigEndian sequence(++head_);
      db_.check(batch_.Put(db_.family(0), slice_of(sequence), std::string_view(encoder_.bytes)));
      db_.check(batch_.Put(db_.family(1), slice_of(std::array{BigEndian(link), sequence}), {}));
    }
    db_.check(db_->Write({}, &batch_));
  }

  void load(std::span<const AddressedEvent> events) override {
    constexpr std::size_t many = 10'000;
    for (std::size_t first = 0; first < events.size(); first += many)
      append(events.subspan(first, std::min(many, events.size() - first)));
    db_.compact();
  }

  void replay(BareLinks& links) override {
    db_.scan([&](const rocksdb::Iterator& cursor) {
      journal::ByteReader reader(cursor.value().ToStringView());
      reader.signed_varint();
      const auto link = static_cast<LinkNumber>(reader.varint());
      const std::size_t type = reader.varint();
      links.step_stored(link, type, reader.rest());
    });
  }

 private:
  RocksDatabase db_;
  rocksdb::WriteBatch batch_;
  Encoder encoder_;
  std::uint64_t head_ = 0;
};

}  // namespace

std::unique_ptr<EventStore> open_key_per_event(const std::filesystem::path& folder) {
  return std::make_unique<KeyPerEventStore>(folder);
}

}  // namespace recount::bench
