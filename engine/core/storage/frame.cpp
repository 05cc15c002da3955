#include "engine/core/storage/frame.hpp"

#include <array>
#include <limits>
#include <utility>

#include <boost/endian/conversion.hpp>

namespace recount::core {
namespace {

using journal::ByteReader;
using journal::put_varint;
using Form = Pattern::Form;

// A record starts with a head, which is `code * stamp_forms + stamp form`. The stamp form is 0 if
// the record has the same stamp as the previous record, and otherwise 1 + the stamp's timing. The
// code is the record's type, except that for an event it is `first_event_code` + the catalog id.
constexpr std::uint64_t stamp_forms = 4;
constexpr std::uint64_t first_event_code = 10;
// The code that is left marks the prefixes, which come before a record's head.
constexpr std::uint64_t prefix_code = 9;
enum class Prefix : std::uint8_t {
  continues_batch,
  annotations,       // followed by the encoded annotations
  same_annotations,  // as the last record of the frame that had any
  later_type,        // the record's type is `prefix_code` + its code
};
// A checksum whose value is unknown has this number added to the id of its machine.
constexpr std::uint64_t unknown_checksum = std::uint64_t{1} << 32U;
constexpr Stamp initial_stamp{.time = Time(), .timing = Timing::measured};
constexpr std::uint64_t aspects = 16;

enum class SubjectForm : std::uint8_t { direct, reported, timer, child };
constexpr std::uint64_t subject_forms = 4;

// Times are subtracted and added modulo 2^64, because a time may be Time::min(), and a signed
// difference would overflow.
std::uint64_t time_bits(Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

CatalogId to_catalog_id(std::uint64_t number) {
  if (number > std::numeric_limits<std::uint32_t>::max())
    ByteReader::fail("a catalog id is out of range");
  return static_cast<CatalogId>(number);
}

// Sets the type of a record that is not an event. A create stores its machine's catalog id in the
// target field, so this also moves that id to where it belongs.
void set_non_event_type(Record& record, std::uint64_t code) {
  record.type = static_cast<RecordType>(code);
  if (code >= names(RecordType{}).size() || record.type == RecordType::event)
    ByteReader::fail("a record has an unknown type");
  record.catalog_id = record.type == RecordType::create
                          ? to_catalog_id(number(std::exchange(record.resource, {})))
                          : CatalogId{};
}

// Reads the prefixes, of which `head` is the first, and returns the record's own head. It sets the
// record's type if that is a later one.
[[gnu::noinline]] std::uint64_t read_prefixes(std::uint64_t head, ByteReader& reader,
                                              Record& record, std::string_view& last_annotations) {
  for (; head / stamp_forms == prefix_code; head = reader.varint()) {
    switch (static_cast<Prefix>(head % stamp_forms)) {
      case Prefix::continues_batch: record.continues_batch = true; break;
      case Prefix::annotations: last_annotations = reader.bytes(); [[fallthrough]];
      case Prefix::same_annotations: record.annotations = last_annotations; break;
      case Prefix::later_type:
        head = reader.varint_up_to(prefix_code * stamp_forms - 1);
        set_non_event_type(record, prefix_code + head / stamp_forms);
        return head;
    }
  }
  return head;
}

// The usual form of the aspect's values. An absent value, or a time that equals the record's time,
// has a form of its own instead.
Form form_of(Aspect aspect) {
  if (aspect == Aspect::state) return Form::state;
  if (is_text(aspect)) return Form::text;
  return aspect == Aspect::health || aspect == Aspect::condition || aspect == Aspect::note
             ? Form::fixed
             : Form::number;
}

Pattern pattern_of(const Transition& transition, Time now) {
  const StatusField field = transition.field;
  if (transition.to == absent) return {.field = field};
  if (field.aspect == Aspect::condition_time && transition.to == now.time_since_epoch().count())
    return {.field = field, .form = Form::now};
  const Form form = form_of(field.aspect);
  return {.field = field, .form = form, .value = form == Form::number ? absent : transition.to};
}

std::uint64_t highest_value(Aspect aspect) {
  if (aspect == Aspect::health) return names(Health{}).size() - 1;
  return aspect == Aspect::condition ? names(Truth{}).size() - 1 : 1;
}

void read_checksums(ByteReader reader, const journal::Frame& frame,
                    std::vector<FrameChecksum>& checksums) {
  checksums.clear();
  for (Sequence sequence = frame.first - 1; !reader.rest().empty();) {
    sequence = sequence + reader.varint_up_to(frame.last() - sequence);
    if (sequence < frame.first) ByteReader::fail("a checksum comes before the first record");
    const std::uint64_t machine = reader.varint();
    if (machine >= unknown_checksum) {
      checksums.push_back({sequence, to_catalog_id(machine - unknown_checksum), std::nullopt});
      continue;
    }
    const std::string_view value = reader.take(sizeof(std::uint32_t));
    checksums.emplace_back(
        sequence, to_catalog_id(machine),
        boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(value.data())));
  }
}

}  // namespace

std::size_t FrameBuilder::PatternHash::operator()(const Pattern& pattern) const {
  const auto [aspect, region, name] = pattern.field;
  return (static_cast<std::size_t>(pattern.value) << 40U) ^
         (static_cast<std::size_t>(name) << 16U) ^ (std::size_t{region} << 8U) ^
         (static_cast<std::size_t>(pattern.form) << 4U) ^ static_cast<std::size_t>(aspect);
}

void FrameBuilder::add(const Record& record, std::span<const Transition> transitions) {
  put_record(record);
  put_varint(transitions_, transitions.size());
  const Subject addressed{.resource = record.target()};
  for (const Subject* previous = &addressed; const Transition& transition : transitions) {
    const Subject& subject = transition.subject;
    if (subject.resource != previous->resource || subject.view != previous->view ||
        subject.cause != previous->cause)
      put_subject(*previous, subject);
    previous = &subject;
    const Pattern pattern = pattern_of(transition, record.stamp.time);
    put_pattern(pattern);
    if (pattern.form == Form::number) journal::put_signed(transitions_, transition.to);
  }
}

[[gnu::noinline]] void FrameBuilder::put_prefixes(const Record& record) {
  const auto put = [this](Prefix prefix) {
    put_varint(events_, prefix_code * stamp_forms + static_cast<std::uint64_t>(prefix));
  };
  if (record.continues_batch) put(Prefix::continues_batch);
  if (!record.annotations.empty()) {
    const bool is_same = record.annotations ==
                         std::string_view(events_).substr(annotations_.first, annotations_.second);
    put(is_same ? Prefix::same_annotations : Prefix::annotations);
    if (!is_same) {
      journal::put_bytes(events_, record.annotations);
      annotations_ = {events_.size() - record.annotations.size(), record.annotations.size()};
    }
  }
  if (static_cast<std::uint64_t>(record.type) >= prefix_code) put(Prefix::later_type);
}

void FrameBuilder::put_record(const Record& record) {
  journal::ByteWriter& out = events_;
  const auto type = static_cast<std::uint64_t>(record.type);
  if (record.continues_batch || !record.annotations.empty() || type >= prefix_code)
    put_prefixes(record);
  const Stamp previous = commit_.records++ == 0 ? initial_stamp : stamp_;
  stamp_ = record.stamp;
  const auto declared = static_cast<std::uint64_t>(record.catalog_id);
  const std::uint64_t code =
      record.type == RecordType::event ? first_event_code + declared : type % prefix_code;
  put_varint(out, code * stamp_forms +
                      (stamp_ == previous ? 0 : 1 + static_cast<std::uint64_t>(stamp_.timing)));
  if (stamp_ != previous) put_varint(out, time_bits(stamp_.time) - time_bits(previous.time));
  put_varint(out, record.type == RecordType::create ? declared : number(record.resource));
  journal::put_bytes(out, record.payload);
}

void FrameBuilder::put_subject(const Subject& previous, const Subject& subject) {
  journal::ByteWriter& out = transitions_;
  const auto relative = [&](Incarnation resource) {
    return resource == previous.resource ? 0 : number(resource);
  };
  const auto put = [&](SubjectForm form) {
    put_varint(out, TransitionReader::new_subject);
    put_varint(out, relative(subject.resource) * subject_forms + static_cast<std::uint64_t>(form));
  };
  if (subject.view == View::reported) {
    put(SubjectForm::reported);
  } else if (subject.cause.timer != StringId::empty) {
    put(SubjectForm::timer);
    put_varint(out, static_cast<std::uint64_t>(catalog_->name(Catalog::Category::timer,
                                                              (*strings_)[subject.cause.timer])));
  } else if (subject.cause.child != Incarnation::none) {
    put(SubjectForm::child);
    put_varint(out, relative(subject.cause.child));
  } else {
    put(SubjectForm::direct);
  }
}

// Each frame stores the text that it uses in full, so that a frame can be decoded without a string
// table that is shared between frames.
void FrameBuilder::put_pattern(const Pattern& pattern) {
  journal::ByteWriter& out = transitions_;
  const auto [entry, is_new] = patterns_.try_emplace(pattern, patterns_.size());
  if (!is_new) return put_varint(out, TransitionReader::first_pattern + entry->second);
  const auto [aspect, region, name] = pattern.field;
  put_varint(out, TransitionReader::new_pattern);
  put_varint(
      out, static_cast<std::uint64_t>(aspect) + aspects * static_cast<std::uint64_t>(pattern.form));
  if (aspect == Aspect::state) put_varint(out, region);
  if (aspect >= Aspect::count) journal::put_bytes(out, (*strings_)[name]);
  if (pattern.form == Form::fixed) put_varint(out, static_cast<std::uint64_t>(pattern.value));
  if (pattern.form == Form::text) journal::put_bytes(out, (*strings_)[to_string_id(pattern.value)]);
  if (pattern.form == Form::state) {
    put_varint(out, static_cast<std::uint64_t>(catalog_->name(
                        Catalog::Category::state, (*strings_)[to_string_id(pattern.value)])));
  }
}

void FrameBuilder::attach(Sequence sequence, std::string bytes) {
  attachment_bytes_ += bytes.size();
  commit_.attachments.push_back({.sequence = sequence, .bytes = std::move(bytes)});
}

FrameBuilder::Mark FrameBuilder::mark() const {
  return {.records = commit_.records,
          .events = events_.size(),
          .transitions = transitions_.size(),
          .patterns = patterns_.size(),
          .checksums = checksums_.size(),
          .stamp = stamp_,
          .annotations = annotations_};
}

void FrameBuilder::roll_back_to(const Mark& mark) {
  commit_.records = mark.records;
  events_.truncate(mark.events);
  transitions_.truncate(mark.transitions);
  erase_if(patterns_, [&](const auto& pattern) { return pattern.second >= mark.patterns; });
  checksums_.resize(mark.checksums);
  stamp_ = mark.stamp;
  annotations_ = mark.annotations;
}

journal::Commit FrameBuilder::take() {
  for (Sequence previous{}; const auto& [position, machine, value] : checksums_) {
    put_varint(events_, position - std::exchange(previous, position));
    put_varint(events_, static_cast<std::uint64_t>(machine) + (value ? 0 : unknown_checksum));
    if (!value) continue;
    std::array<char, sizeof *value> bytes{};
    boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(bytes.data()), *value);
    events_ += {bytes.data(), bytes.size()};
  }
  commit_.events = events_.take();
  commit_.transitions = transitions_.take();
  checksums_.clear();
  annotations_ = {};
  attachment_bytes_ = 0;
  patterns_.clear();
  return std::exchange(commit_, {});
}

void read_records(const journal::Frame& frame, std::span<Record> records,
                  std::vector<FrameChecksum>& checksums) {
  ByteReader reader(frame.events);
  Stamp stamp = initial_stamp;
  std::string_view last_annotations;
  for (Sequence sequence = frame.first; Record & record : records) {
    record.type = RecordType::event;
    record.continues_batch = false;
    record.annotations = {};
    std::uint64_t head = reader.varint();
    if (head / stamp_forms == prefix_code) [[unlikely]] {
      ByteReader copy = reader;  // so that `reader` needs no address
      head = read_prefixes(head, copy, record, last_annotations);
      reader = copy;
    }
    if (head % stamp_forms != 0) {
      stamp = {.time = Time(Duration(
                   static_cast<std::int64_t>(time_bits(stamp.time) + reader.wide_varint()))),
               .timing = static_cast<Timing>(head % stamp_forms - 1)};
    }
    const std::uint64_t code = head / stamp_forms;
    const std::uint64_t target = reader.wide_varint();
    record.sequence = sequence;
    record.stamp = stamp;
    record.resource = Incarnation{target};
    record.payload = reader.bytes();
    if (code >= first_event_code) [[likely]] {
      record.catalog_id = to_catalog_id(code - first_event_code);
    } else if (record.type == RecordType::event) {
      set_non_event_type(record, code);
    }
    if (record.resource > sequence)
      ByteReader::fail("a record is addressed to a resource that is created later");
    sequence = sequence + 1;
  }
  read_checksums(reader, frame, checksums);
}

bool starts_inside_batch(std::string_view events) {
  return ByteReader(events).varint() ==
         prefix_code * stamp_forms + static_cast<std::uint64_t>(Prefix::continues_batch);
}

void TransitionReader::read(const Record& record, std::vector<Transition>& transitions) {
  transitions.clear();
  for_each(record, [&](const Subject& subject, StatusField field, std::int64_t value) {
    transitions.emplace_back(subject, field, value);
  });
}

const Pattern& TransitionReader::read_subject_and_pattern(std::uint64_t token, Subject& subject) {
  if (token == new_subject) {
    read_subject(subject);
    token = reader_.varint();
  }
  return token - first_pattern < pattern_count_ ? patterns_[token - first_pattern]
                                                : read_pattern(token);
}

void TransitionReader::read_subject(Subject& subject) {
  const Incarnation previous = subject.resource;
  const auto relative = [previous](std::uint64_t number) {
    return number == 0 ? previous : Incarnation{number};
  };
  const std::uint64_t head = reader_.wide_varint();
  subject.resource = relative(head / subject_forms);
  subject.cause = {};
  subject.view = View::derived;
  switch (static_cast<SubjectForm>(head % subject_forms)) {
    case SubjectForm::direct: break;
    case SubjectForm::reported: subject.view = View::reported; break;
    case SubjectForm::timer:
      subject.cause.timer = read_catalog_name(Catalog::Category::timer);
      break;
    case SubjectForm::child: subject.cause.child = relative(reader_.varint()); break;
  }
}

const Pattern& TransitionReader::read_pattern(std::uint64_t token) {
  constexpr std::uint64_t last_region = 63;
  if (token != new_pattern) ByteReader::fail("a transition refers to an undefined pattern");
  const std::uint64_t head = reader_.varint_up_to(std::numeric_limits<std::uint8_t>::max());
  Pattern pattern{.field = {.aspect = static_cast<Aspect>(head % aspects)},
                  .form = static_cast<Form>(head / aspects)};
  const Aspect aspect = pattern.field.aspect;
  const bool is_valid_form = pattern.form == Form::none || pattern.form == form_of(aspect) ||
                             (pattern.form == Form::now && aspect == Aspect::condition_time);
  if (aspect > Aspect::condition_time || !is_valid_form)
    ByteReader::fail("a transition has an unknown form");
  if (aspect == Aspect::state)
    pattern.field.region = static_cast<std::uint16_t>(reader_.varint_up_to(last_region));
  if (aspect >= Aspect::count) pattern.field.name = strings_->intern(reader_.bytes());
  if (pattern.form == Form::fixed)
    pattern.value = static_cast<std::int64_t>(reader_.varint_up_to(highest_value(aspect)));
  if (pattern.form == Form::text) pattern.value = to_field_value(strings_->intern(reader_.bytes()));
  if (pattern.form == Form::state)
    pattern.value = to_field_value(read_catalog_name(Catalog::Category::state));
  patterns_.push_back(pattern);
  return patterns_[pattern_count_++];
}

StringId TransitionReader::read_catalog_name(Catalog::Category category) {
  return strings_->pin(catalog_->at(to_catalog_id(reader_.varint()), category).name);
}

}  // namespace recount::core
