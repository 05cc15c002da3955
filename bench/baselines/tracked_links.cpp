#include "bench/baselines/tracked_links.hpp"

#include <array>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>
#include <recount/status.hpp>

#include "bench/baselines/bare_machine.hpp"

namespace recount::bench {
namespace {

struct Front : BareFront<Front> {};
using Back = boost::msm::back::state_machine<Front>;

enum class Reason : std::uint8_t { disconnected, connected };

struct LinkStatus {
  std::array<std::uint8_t, 2> states{};
  Health health{};
  Truth ready{};
  Reason reason{};
  std::uint32_t lanes = 0;
  Time ready_since;
};

// The transitions of one event: the old and the new value of each field that changed, and then a
// byte that says which fields those are. The transition time of Ready is the time of the record.
class Transitions {
 public:
  Transitions(const LinkStatus& before, const LinkStatus& after) {
    compare(before.states[0], after.states[0]);
    compare(before.states[1], after.states[1]);
    compare(before.health, after.health);
    compare(before.ready, after.ready);
    compare(before.reason, after.reason);
    compare(before.lanes, after.lanes);
    bytes_[size_++] = static_cast<char>(changed_);
  }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  // It does not branch, because no processor can predict which fields change.
  template <class Field>
  void compare(Field before, Field after) {
    const std::array values{before, after};
    std::memcpy(&bytes_[size_], values.data(), sizeof values);
    const auto differs = static_cast<unsigned>(before != after);
    size_ += differs * sizeof values;
    changed_ = changed_ << 1U | differs;
  }

  std::array<char, 2 * sizeof(LinkStatus)> bytes_{};
  std::size_t size_ = 0;
  unsigned changed_ = 0;
};

// One link takes one cache line.
struct alignas(64) TrackedLink {
  TrackedLink() {
    machine.start();
    static_cast<void>(update_status(Time()));
  }

  Transitions step(const auto& event, Time time) {
    if ((machine.process_event(event) & boost::msm::back::HANDLED_TRUE) == 0)
      throw Error("a link refused an event");
    return update_status(time);
  }

  Transitions update_status(Time time) {
    const auto [first, second] = state_ids(machine);
    const bool is_up = first == state_id<Back, Up>;
    const LinkStatus next{
        .states = {static_cast<std::uint8_t>(first), static_cast<std::uint8_t>(second)},
        .health = is_up ? Health::current : Health::in_progress,
        .ready = truth(is_up),
        .reason = is_up ? Reason::connected : Reason::disconnected,
        .lanes = machine.data.lanes,
        .ready_since = truth(is_up) == status.ready ? status.ready_since : time};
    return {std::exchange(status, next), next};
  }

  Back machine;
  LinkStatus status;
  Sequence version{};
};

// A record starts with these fields, which have a fixed width because that is quickest to read.
struct [[gnu::packed]] RecordHeader {
  LinkNumber link = 0;
  Time::rep time = 0;
  std::uint8_t type = 0;  // the event's position in LinkEvent
};

struct QueuedRecord {
  Sequence sequence{};  // `none` if this place in the queue is empty
  RecordHeader header;
  std::string body;
};

}  // namespace

struct TrackedLinks::Impl {
  explicit Impl(std::size_t count) : links(count) {}

  // Replays the oldest record in the queue, and returns the place that it had.
  QueuedRecord& replay_oldest() {
    QueuedRecord& record = queue[oldest++ % queue.size()];
    const Sequence sequence = std::exchange(record.sequence, Sequence::none);
    if (sequence != Sequence::none && !replays_as_stored(sequence, record))
      throw Error(fmt::format("a baseline's replay differs from record {}", number(sequence)));
    return record;
  }

  bool replays_as_stored(Sequence sequence, const QueuedRecord& record) {
    constexpr std::size_t types = std::variant_size_v<LinkEvent>;
    TrackedLink& link = links[record.header.link];
    decoder.reader = journal::ByteReader(record.body);
    if (record.header.type >= types ||
        decoder.reader.wide_varint() != sequence - std::exchange(link.version, sequence))
      return false;
    return boost::mp11::mp_with_index<types>(record.header.type, [&](auto index) {
      std::variant_alternative_t<index, LinkEvent> event;
      decoder(event);
      return link.step(event, Time(Duration(record.header.time))).bytes() == decoder.reader.rest();
    });
  }

  std::vector<TrackedLink> links;
  std::array<QueuedRecord, 4> queue;
  std::size_t oldest = 0;
  Decoder decoder;
};

TrackedLinks::TrackedLinks(std::size_t count) : impl_(std::make_unique<Impl>(count)) {}

TrackedLinks::~TrackedLinks() = default;

void TrackedLinks::apply(Sequence sequence, Time time, const AddressedEvent& next,
                         Encoder& record) {
  TrackedLink& link = impl_->links.at(next.link);
  const RecordHeader header{next.link, time.time_since_epoch().count(),
                            static_cast<std::uint8_t>(next.event.index())};
  record.bytes.clear();
  record.bytes += {reinterpret_cast<const char*>(&header), sizeof header};
  std::visit(
      [&](const auto& event) {
        record(sequence - link.version, event);
        record.bytes += link.step(event, time).bytes();
      },
      next.event);
  link.version = sequence;
}

void TrackedLinks::replay(Sequence sequence, std::string_view record) {
  QueuedRecord& queued = impl_->replay_oldest();
  journal::ByteReader reader(record);
  std::memcpy(&queued.header, reader.take(sizeof queued.header).data(), sizeof queued.header);
  __builtin_prefetch(&impl_->links.at(queued.header.link), 1);
  queued.body = reader.rest();
  queued.sequence = sequence;
}

void TrackedLinks::finish_replay() {
  for (std::size_t left = impl_->queue.size(); left > 0; --left) impl_->replay_oldest();
}

std::vector<LinkState> TrackedLinks::states() const {
  std::vector<LinkState> states;
  for (const TrackedLink& link : impl_->links) {
    const auto [first, second] = link.status.states;
    states.push_back({{state_name<Back>(first), state_name<Back>(second)}, link.machine.data});
  }
  return states;
}

}  // namespace recount::bench
