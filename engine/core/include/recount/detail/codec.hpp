#pragma once

// The Cereal archives that encode events, data and snapshots. They write integers as varints, check
// every size against the bytes that remain, and work on strings rather than streams.

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>

#include <recount/detail/byte_writer.hpp>
#include <recount/detail/bytes.hpp>
#include <recount/detail/shared_bytes.hpp>
#include <recount/fields.hpp>

namespace recount {
namespace detail {

template <class Number>
constexpr auto check_number() {
  static_assert(std::integral<Number>,
                "recount: floating point does not replay the same everywhere; store an integer");
  static_assert(!std::same_as<Number, char>,
                "recount: the sign of char depends on the platform; use std::uint8_t");
}

// Whether Cereal would do nothing with the value but call its `serialize`.
template <class Value, class Archive, template <class, class> class IsSerializable>
concept HasOnlySerialize =
    cereal::traits::has_member_serialize<Value, Archive>::value &&
    IsSerializable<Value, Archive>::value && !cereal::traits::is_specialized<Value, Archive>::value;

}  // namespace detail

// Appends the encoding of each value to `bytes`.
class Encoder : public cereal::OutputArchive<Encoder, cereal::AllowEmptyClassElision> {
 public:
  Encoder() : OutputArchive(this) {}

  // Hides Cereal's operator, which reaches the archive through a chain of pointers for each value.
  template <class... Value>
  Encoder& operator()(Value&&... values) {
    (write(std::forward<Value>(values)), ...);
    return *this;
  }

  journal::ByteWriter bytes;
  // The bytes will only be hashed, and never decoded. A large container that keeps a hash of its
  // contents may then save that hash in place of the contents.
  bool is_for_checksum = false;

 private:
  template <class Value>
  void write(Value&& value) {
    using Plain = std::remove_cvref_t<Value>;
    if constexpr (std::is_integral_v<Plain>) {
      save(*this, value);
    } else if constexpr (detail::HasOnlySerialize<Plain, Encoder,
                                                  cereal::traits::is_output_serializable>) {
      cereal::access::member_serialize(*this, const_cast<Plain&>(value));
    } else {
      OutputArchive::operator()(std::forward<Value>(value));
    }
  }
};

// Reads what an Encoder wrote, and throws DamageError for malformed bytes. The Decoder does not own
// the bytes.
class Decoder : public cereal::InputArchive<Decoder, cereal::AllowEmptyClassElision> {
 public:
  explicit Decoder(std::string_view bytes = {}) : InputArchive(this), reader(bytes) {}

  // Hides Cereal's operator, as the Encoder does.
  template <class... Value>
  Decoder& operator()(Value&&... values) {
    (read(std::forward<Value>(values)), ...);
    return *this;
  }

  // Decodes one value, and throws DamageError if any bytes are left over.
  template <class Value>
  [[nodiscard]] Value decode_all(std::string_view bytes) {
    reader = journal::ByteReader(bytes);
    Value value{};
    (*this)(value);
    reader.expect_end();
    return value;
  }

  journal::ByteReader reader;
  detail::SharedBytesPool shared_bytes;  // lets equal values that this Decoder reads share memory

 private:
  template <class Value>
  void read(Value&& value) {
    using Plain = std::remove_cvref_t<Value>;
    if constexpr (std::is_integral_v<Plain>) {
      load(*this, value);
    } else if constexpr (detail::HasOnlySerialize<Plain, Decoder,
                                                  cereal::traits::is_input_serializable>) {
      cereal::access::member_serialize(*this, value);
    } else {
      InputArchive::operator()(std::forward<Value>(value));
    }
  }
};

template <class Value>
[[nodiscard]] std::string encode(const Value& value) {
  Encoder encoder;
  encoder(value);
  return encoder.bytes.take();
}

template <class Value>
[[nodiscard]] Value decode(std::string_view bytes) {
  return Decoder().decode_all<Value>(bytes);
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void save(Encoder& encoder, const Number& number) {
  detail::check_number<Number>();
  if constexpr (std::is_signed_v<Number>) {
    journal::put_signed(encoder.bytes, number);
  } else {
    journal::put_varint(encoder.bytes, number);
  }
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void load(Decoder& decoder, Number& number) {
  detail::check_number<Number>();
  if constexpr (std::is_signed_v<Number>) {
    const std::int64_t wide = decoder.reader.signed_varint();
    number = static_cast<Number>(wide);
    if (number != wide) journal::ByteReader::fail("a number is out of range");
  } else {
    number = static_cast<Number>(decoder.reader.varint_up_to(std::numeric_limits<Number>::max()));
  }
}

// Cereal reads an enum as its underlying integer and then calls this hook, which checks the range.
template <NamedEnum Enum>
void epilogue(Decoder& /*decoder*/, const Enum& value) {
  if (static_cast<std::size_t>(value) >= names(value).size()) {
    journal::ByteReader::fail("an enum is out of range");
  }
}

inline void save(Encoder& encoder, const std::string& text) {
  journal::put_bytes(encoder.bytes, text);
}

inline void load(Decoder& decoder, std::string& text) { text = decoder.reader.bytes(); }

// The same encoding as Cereal's own: a flag that is true if the value is missing. Cereal's version
// calls emplace(), which clang rejects for a struct that is nested in another.
template <class Value>
void save(Encoder& encoder, const std::optional<Value>& optional) {
  encoder(!optional);
  if (optional) encoder(*optional);
}

template <class Value>
void load(Decoder& decoder, std::optional<Value>& optional) {
  optional.reset();
  if (decoder.reader.varint_up_to(1) == 0) decoder(optional.emplace(Value{}));
}

template <class Size>
void save(Encoder& encoder, const cereal::SizeTag<Size>& tag) {
  journal::put_varint(encoder.bytes, tag.size);
}

template <class Size>
void load(Decoder& decoder, cereal::SizeTag<Size>& tag) {
  tag.size = decoder.reader.size();
}

template <class Value>
void save(Encoder& encoder, const cereal::NameValuePair<Value>& pair) {
  encoder(pair.value);
}

template <class Value>
void load(Decoder& decoder, cereal::NameValuePair<Value>& pair) {
  decoder(pair.value);
}

}  // namespace recount

CEREAL_SETUP_ARCHIVE_TRAITS(recount::Decoder, recount::Encoder)
