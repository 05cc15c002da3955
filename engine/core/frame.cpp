#include "engine/core/frame.hpp"

#include <limits>
#include <utility>

#include <fmt/core.h>

namespace recount::core {
namespace {

using journal::ByteReader;
using journal::put_varint;

// The fields of a record's first byte, and of a transition's.
constexpr std::uint64_t low_values = 16;
constexpr std::uint64_t value_forms = 4;
constexpr std::uint64_t new_subject = low_values * value_forms;

enum class ValueForm : std::uint8_t { nothing, number, text, state };
enum class SubjectForm : std::uint8_t { addressed, reported, timer, child };

// Times are subtracted and added modulo 2^64, since one may be the earliest that there is.
std::uint64_t bits(Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

CatalogId read_id(ByteReader& reader) {
  return static_cast<CatalogId>(reader.varint_up_to(std::numeric_limits<std::uint32_t>::max()));
}

ValueForm form_of(const Transition& transition) {
  if (std::holds_alternative<std::int64_t>(transition.to)) return ValueForm::number;
  if (!std::holds_alternative<std::string>(transition.to)) return ValueForm::nothing;
  return transition.aspect == Aspect::state ? ValueForm::state : ValueForm::text;
}

bool same_subject(const Subject& one, const Subject& other) {
  return one.resource == other.resource && one.view == other.view && one.cause == other.cause;
}

}  // namespace

void FrameBuilder::add(const Record& record, std::span<const Transition> transitions,
                       Catalog& catalog) {
  ++commit_.records;
  std::string& events = commit_.events;
  put_varint(events, static_cast<std::uint64_t>(record.type) +
                         low_values * static_cast<std::uint64_t>(record.stamp.timing));
  put_varint(events, bits(record.stamp.time) - bits(std::exchange(time_, record.stamp.time)));
  put_varint(events, number(record.resource));
  put_varint(events, static_cast<std::uint64_t>(record.declared));
  journal::put_bytes(events, record.payload);

  std::string& out = commit_.transitions;
  put_varint(out, transitions.size());
  for (const Subject* last = nullptr; const Transition& transition : transitions) {
    const bool is_new = last == nullptr || !same_subject(*last, transition.subject);
    last = &transition.subject;
    const ValueForm form = form_of(transition);
    put_varint(out, static_cast<std::uint64_t>(transition.aspect) +
                        low_values * static_cast<std::uint64_t>(form) + (is_new ? new_subject : 0));
    if (is_new) put_subject(record.resource, transition.subject, catalog);
    put_text(transition.name);
    if (form == ValueForm::number) journal::put_signed(out, std::get<std::int64_t>(transition.to));
    if (form == ValueForm::text) put_text(std::get<std::string>(transition.to));
    if (form == ValueForm::state) {
      const CatalogId id = catalog.name(Catalog::Sort::state, std::get<std::string>(transition.to));
      put_varint(out, static_cast<std::uint64_t>(id));
    }
  }
}

void FrameBuilder::put_subject(Incarnation addressed, const Subject& subject, Catalog& catalog) {
  std::string& out = commit_.transitions;
  const std::uint64_t resource = subject.resource == addressed ? 0 : number(subject.resource);
  const auto put = [&](SubjectForm form) {
    put_varint(out, resource * 4 + static_cast<std::uint64_t>(form));
  };
  if (subject.view == View::reported) {
    put(SubjectForm::reported);
  } else if (!subject.cause.timer.empty()) {
    put(SubjectForm::timer);
    put_varint(out,
               static_cast<std::uint64_t>(catalog.name(Catalog::Sort::timer, subject.cause.timer)));
  } else if (subject.cause.child != Incarnation::none) {
    put(SubjectForm::child);
    put_varint(out, number(subject.cause.child));
  } else {
    put(SubjectForm::addressed);
  }
}

// Text is spelled out once in a frame, so that no pool of it outlives the frame.
void FrameBuilder::put_text(const std::string& text) {
  const auto [entry, is_new] = texts_.try_emplace(text, texts_.size() + 1);
  put_varint(commit_.transitions, is_new ? 0 : entry->second);
  if (is_new) journal::put_bytes(commit_.transitions, text);
}

void FrameBuilder::attach(Sequence sequence, std::string bytes) {
  attached_ += bytes.size();
  commit_.attachments.push_back({.sequence = sequence, .bytes = std::move(bytes)});
}

FrameBuilder::Mark FrameBuilder::mark() const {
  return {.records = commit_.records,
          .events = commit_.events.size(),
          .transitions = commit_.transitions.size(),
          .texts = texts_.size(),
          .time = time_};
}

void FrameBuilder::cut_at(const Mark& mark) {
  commit_.records = mark.records;
  commit_.events.resize(mark.events);
  commit_.transitions.resize(mark.transitions);
  erase_if(texts_, [&](const auto& text) { return text.second > mark.texts; });
  time_ = mark.time;
}

journal::Commit FrameBuilder::take() {
  time_ = {};
  attached_ = 0;
  texts_.clear();
  return std::exchange(commit_, {});
}

void read_records(const journal::Frame& frame, std::vector<Record>& records) {
  ByteReader reader(frame.events);
  records.resize(frame.records);
  std::uint64_t time = 0;
  for (Sequence sequence = frame.first; Record & record : records) {
    const std::uint64_t head = reader.varint();
    if (head % low_values >= names(RecordType{}).size() ||
        head / low_values >= names(Timing{}).size()) {
      ByteReader::fail("a record is of no known type");
    }
    time += reader.varint();
    record = {.sequence = sequence,
              .stamp = {.time = Time(Duration(static_cast<std::int64_t>(time))),
                        .timing = static_cast<Timing>(head / low_values)},
              .type = static_cast<RecordType>(head % low_values),
              .resource = Incarnation{reader.varint_up_to(number(sequence))},
              .declared = read_id(reader),
              .payload = reader.bytes()};
    sequence = sequence + 1;
  }
  reader.expect_end();
}

void throw_damaged(const journal::Journal& journal, Sequence at, const DamageError& error) {
  throw DamageError(
      fmt::format("{}: damaged: record {}: {}", journal.name(), number(at), error.what()));
}

void TransitionReader::read(const Record& record, std::vector<Transition>& transitions) {
  transitions.resize(reader_.size());
  Subject subject;
  for (Transition& transition : transitions) {
    const std::uint64_t head = reader_.varint_up_to(2 * new_subject - 1);
    if (head % low_values > static_cast<std::uint64_t>(Aspect::condition_time)) {
      ByteReader::fail("a transition is of no known aspect");
    }
    if (head >= new_subject) subject = read_subject(record);
    transition.subject = subject;
    transition.aspect = static_cast<Aspect>(head % low_values);
    transition.name = read_text();
    switch (static_cast<ValueForm>(head / low_values % value_forms)) {
      case ValueForm::nothing: transition.to = {}; break;
      case ValueForm::number: transition.to = reader_.signed_varint(); break;
      case ValueForm::text: transition.to = std::string(read_text()); break;
      case ValueForm::state:
        transition.to = std::string(read_declared(Catalog::Sort::state));
        break;
    }
  }
}

Subject TransitionReader::read_subject(const Record& record) {
  const std::uint64_t head = reader_.varint();
  Subject subject{.resource = head / 4 == 0 ? record.resource : Incarnation{head / 4},
                  .stamp = record.stamp};
  switch (static_cast<SubjectForm>(head % 4)) {
    case SubjectForm::addressed: break;
    case SubjectForm::reported: subject.view = View::reported; break;
    case SubjectForm::timer: subject.cause.timer = read_declared(Catalog::Sort::timer); break;
    case SubjectForm::child: subject.cause.child = Incarnation{reader_.varint()}; break;
  }
  return subject;
}

std::string_view TransitionReader::read_text() {
  const std::uint64_t position = reader_.varint_up_to(texts_.size());
  return position == 0 ? texts_.emplace_back(reader_.bytes()) : texts_[position - 1];
}

std::string_view TransitionReader::read_declared(Catalog::Sort sort) {
  return catalog_->at(read_id(reader_), sort).name;
}

}  // namespace recount::core
