#pragma once

// Encodes a child's Summary for a snapshot. A Summary need not list its fields, and may hold types
// that an event may not, so it does not go through Cereal. A Summary with a field that is not
// handled here, such as a pointer, is not stored.

#include <bit>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>

#include <boost/mp11/algorithm.hpp>

#include <recount/detail/codec.hpp>
#include <recount/detail/schema_writer.hpp>
#include <recount/detail/struct_fields.hpp>

namespace recount::detail {

template <class Value>
concept Scalar = std::is_integral_v<Value> || std::is_enum_v<Value>;

// A type that the Encoder already handles.
template <class Value>
concept HasOwnEncoding = std::is_same_v<Value, std::string> || WholeDuration<Value> ||
                         requires { requires WholeDuration<typename Value::duration>; } ||
                         requires { typename Value::StoredAs; } ||
                         (!std::is_aggregate_v<Value> && requires { Value::field_names; });

template <class Value>
concept Optional = std::is_same_v<Value, std::optional<typename Value::value_type>>;

template <class Value>
concept Container =
    std::ranges::sized_range<const Value> && requires(Value all, typename Value::value_type one) {
      typename Value::allocator_type;
      all.insert(all.end(), std::move(one));
    };

template <class Value>
concept TupleLike = requires { std::tuple_size<Value>::value; };

// A struct, a pair, a tuple or a short array.
template <class Value>
concept Product = (TupleLike<Value> && std::tuple_size<Value>::value <= max_struct_fields &&
                   requires(Value value) { std::get<0>(value); }) ||
                  (!TupleLike<Value> && PlainStruct<Value>);

template <Product Value>
auto with_fields(const Value& value, auto visit) {
  if constexpr (TupleLike<Value>) {
    return std::apply(visit, value);
  } else {
    return with_struct_fields(value, visit);
  }
}

struct ListFieldTypes {
  template <class... Field>
  boost::mp11::mp_list<Field...> operator()(const Field&... /*fields*/) const {
    return {};
  }
};
template <class Value>
using FieldTypes = decltype(with_fields(std::declval<const Value&>(), ListFieldTypes()));

// The limit on the depth rules out a struct that contains itself.
template <class Value, int depth = 0>
constexpr bool is_storable() {
  if constexpr (Scalar<Value> || std::is_same_v<Value, float> || std::is_same_v<Value, double> ||
                HasOwnEncoding<Value>) {
    return true;
  } else if constexpr (depth < SchemaNode::max_depth / 2 && (Optional<Value> || Container<Value>)) {
    return is_storable<typename Value::value_type, depth + 1>();
  } else if constexpr (depth < SchemaNode::max_depth / 2 && Product<Value>) {
    return []<class... Field>(boost::mp11::mp_list<Field...>) {
      return (is_storable<Field, depth + 1>() && ...);
    }(FieldTypes<Value>{});
  } else {
    return false;
  }
}

template <class Summary>
concept StorableSummary = !std::is_same_v<Summary, std::monostate> && is_storable<Summary>();

template <class Value>
void save_value(Encoder& encoder, const Value& value) {
  if constexpr (Scalar<Value>) {
    journal::put_signed(encoder.bytes, static_cast<std::int64_t>(value));
  } else if constexpr (std::is_floating_point_v<Value>) {
    encoder(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
  } else if constexpr (HasOwnEncoding<Value>) {
    encoder(value);
  } else if constexpr (Optional<Value>) {
    encoder(!value);
    if (value) save_value(encoder, *value);
  } else if constexpr (Container<Value>) {
    journal::put_varint(encoder.bytes, std::ranges::size(value));
    for (const auto& item : value) save_value<typename Value::value_type>(encoder, item);
  } else {
    with_fields(value, [&](const auto&... fields) { (save_value(encoder, fields), ...); });
  }
}

template <class Value>
Value load_value(Decoder& decoder) {
  if constexpr (Scalar<Value>) {
    return static_cast<Value>(decoder.reader.signed_varint());
  } else if constexpr (std::is_floating_point_v<Value>) {
    return static_cast<Value>(std::bit_cast<double>(decoder.reader.varint()));
  } else if constexpr (HasOwnEncoding<Value>) {
    Value value{};
    decoder(value);
    return value;
  } else if constexpr (Optional<Value>) {
    if (decoder.reader.varint_up_to(1) != 0) return std::nullopt;
    return Value(load_value<typename Value::value_type>(decoder));
  } else if constexpr (Container<Value>) {
    Value all;
    for (std::size_t count = decoder.reader.size(); count > 0; --count)
      all.insert(all.end(), load_value<typename Value::value_type>(decoder));
    return all;
  } else {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"  // a bit-field is initialised from its whole type
    return [&]<class... Field>(boost::mp11::mp_list<Field...>) {
      return Value{load_value<Field>(decoder)...};
    }(FieldTypes<Value>{});
#pragma GCC diagnostic pop
  }
}

// The schema serves only to notice that the type has changed.
template <class Value>
void describe_value(Schema& schema, std::uint8_t depth) {
  using Form = SchemaNode::Form;
  [[maybe_unused]] const auto below = static_cast<std::uint8_t>(depth + 1);
  if constexpr (std::is_arithmetic_v<Value> || Scalar<Value> || HasOwnEncoding<Value>) {
    SchemaWriter(schema, depth).describe<Value>();
  } else if constexpr (Optional<Value> || Container<Value>) {
    schema.push_back({.depth = depth, .form = Optional<Value> ? Form::optional : Form::list});
    describe_value<typename Value::value_type>(schema, below);
  } else {
    schema.push_back({.depth = depth, .form = Form::record});
    using Fields = FieldTypes<Value>;
    boost::mp11::mp_for_each<boost::mp11::mp_iota<boost::mp11::mp_size<Fields>>>([&](auto index) {
      const std::size_t node = schema.size();
      describe_value<boost::mp11::mp_at<Fields, decltype(index)>>(schema, below);
      if constexpr (!TupleLike<Value>)
        schema[node].name = field_name_of<Value, decltype(index)::value>();
    });
  }
}

// Returns the function for `Definition::summary_schema`.
template <class Summary>
constexpr auto summary_schema_function() -> Schema (*)() {
  if constexpr (StorableSummary<Summary>) {
    return [] {
      Schema schema;
      describe_value<Summary>(schema, 0);
      return schema;
    };
  }
  return nullptr;
}

}  // namespace recount::detail
