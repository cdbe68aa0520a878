// Values as bytes, for another process of the same build: a shard, the far side of a connection, or
// a later reader of an index. Unpacking trusts nothing, and yields only values that the type has.
//
// Aggregates, strings, the standard containers, tuples, optionals and variants need nothing. A
// class lists its members: `void fields(auto& visit) { visit(a, b); }`.
#pragma once

#include <cstring>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "shards/members.hpp"

namespace landfall::shards {

using Bytes = std::string;

/// The bytes are not those of the value that was expected.
struct OutOfStep : std::runtime_error {
  OutOfStep()
      : std::runtime_error(
            "the processes of the analysis are out of step: they must all be the same Landfall, "
            "with the same arguments") {}
};

struct AnyVisitor {
  void operator()(auto&... members);
};

template <class T>
concept ListsFields = requires(T& object, AnyVisitor& visit) {
  object.fields(visit);
};
template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};
template <class T>
concept OptionalLike = requires(T& value) {
  value.has_value();
};
template <class T>
concept VariantLike = requires(T& value) {
  value.valueless_by_exception();
};

template <class T>
concept MadeOfBitFields = requires {
  typename T::BitFields;
};

/// Whether any bytes are a value of the type, and none of them is padding.
template <class T>
constexpr bool is_plain() {
  static_assert(!std::is_pointer_v<T> && !std::is_same_v<T, std::string_view>);
  if constexpr (std::is_scalar_v<T>) {
    return std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;
  } else if constexpr (MadeOfBitFields<T>) {
    return true;
  } else if constexpr (!std::is_trivially_copyable_v<T> || std::is_empty_v<T> || ListsFields<T> ||
                       OptionalLike<T> || VariantLike<T>) {
    return false;
  } else if constexpr (TupleLike<T> && std::ranges::range<T>) {
    return is_plain<typename T::value_type>();
  } else if constexpr (std::is_aggregate_v<T>) {
    constexpr auto fill_it = []<class... Member>(const Member&... /*members*/) {
      return std::bool_constant < (is_plain<Member>() && ...) &&
             (sizeof(Member) + ...) == sizeof(T) > ();
    };
    return decltype(with_members(std::declval<T&>(), fill_it))::value;
  } else {
    return std::has_unique_object_representations_v<T>;
  }
}

template <class T>
concept PlainSequence = requires(T& sequence) {
  sequence.data();
  sequence.resize(0);
}
&&is_plain<typename T::value_type>();

/// A Packer or an Unpacker may be given a store for the tables that it can `put` or `get`. Their
/// rows then stay out of the bytes.
struct NoStore {};

template <class Store = NoStore>
class Packer {
 public:
  explicit Packer(Bytes& bytes, Store* store = nullptr) : bytes_(bytes), store_(store) {}

  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (requires { store_->put(value); }) {
      put(store_->put(value));
    } else if constexpr (std::is_scalar_v<T> || is_plain<T>()) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (PlainSequence<T>) {
      put(value.size());
      bytes_.append(reinterpret_cast<const char*>(value.data()),
                    value.size() * sizeof *value.data());
    } else if constexpr (ListsFields<T>) {
      const_cast<T&>(value).fields(*this);  // One list serves both directions.
    } else if constexpr (TupleLike<T>) {
      std::apply(*this, value);
    } else if constexpr (OptionalLike<T>) {
      put(value.has_value());
      if (value) {
        put(*value);
      }
    } else if constexpr (VariantLike<T>) {
      put(value.index());
      std::visit(*this, value);
    } else if constexpr (std::is_aggregate_v<T>) {
      with_members(value, *this);
    } else {
      put(value.size());
      for (const typename T::value_type& element : value) {
        put(element);
      }
    }
  }

  Bytes& bytes_;
  Store* store_;
};

/// Throws OutOfStep if the bytes run out, or stand for no value.
template <class Store = NoStore>
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes, Store* store = nullptr) : rest_(bytes), store_(store) {}

  template <class... T>
  void operator()(T&... values) {
    (get(values), ...);
  }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  bool done() const { return rest_.empty(); }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (requires { store_->get({}, value); }) {
      store_->get(next<typename Store::Place>(), value);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = next_below<unsigned char>(2) != 0;
    } else if constexpr (std::is_enum_v<T>) {
      using Number = std::make_unsigned_t<std::underlying_type_t<T>>;
      value = static_cast<T>(next_below<Number>(count_enumerators<T>()));
    } else if constexpr (is_plain<T>()) {
      std::memcpy(static_cast<void*>(&value), take(1, sizeof value), sizeof value);
    } else if constexpr (PlainSequence<T>) {
      const auto size = next<std::size_t>();
      const char* data = take(size, sizeof(typename T::value_type));
      value.resize(size);
      if (size > 0) {
        std::memcpy(static_cast<void*>(value.data()), data, size * sizeof(typename T::value_type));
      }
    } else if constexpr (ListsFields<T>) {
      value.fields(*this);
    } else if constexpr (TupleLike<T>) {
      std::apply(*this, value);
    } else if constexpr (OptionalLike<T>) {
      value = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
    } else if constexpr (VariantLike<T>) {
      get_alternative(value, next_below<std::size_t>(std::variant_size_v<T>));
    } else if constexpr (std::is_aggregate_v<T>) {
      with_members(value, *this);
    } else {
      value.clear();
      for (auto size = next_below<std::size_t>(rest_.size()); size > 0; --size) {
        if constexpr (requires { typename T::mapped_type; }) {
          value.insert(value.end(),
                       next<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else if constexpr (requires { typename T::key_type; }) {
          value.insert(value.end(), next<typename T::value_type>());
        } else {
          value.push_back(next<typename T::value_type>());
        }
      }
    }
  }

  template <class Number>
  Number next_below(std::size_t end) {
    const auto number = next<Number>();
    if (number >= end) {
      throw OutOfStep();
    }
    return number;
  }

  template <class... Alternative>
  void get_alternative(std::variant<Alternative...>& value, std::size_t index) {
    ((index-- == 0 ? get(value.template emplace<Alternative>()) : void()), ...);
  }

  const char* take(std::size_t count, std::size_t size) {
    if (count > rest_.size() / size) {
      throw OutOfStep();
    }
    const char* data = rest_.data();
    rest_.remove_prefix(count * size);
    return data;
  }

  std::string_view rest_;
  Store* store_;
};

template <class T>
Bytes pack(const T& value) {
  Bytes bytes;
  Packer{bytes}(value);
  return bytes;
}

template <class T>
T unpack(std::string_view bytes) {
  return Unpacker<>(bytes).next<T>();
}

}  // namespace landfall::shards
