// Values as bytes, for the definitions file and for the ranks' messages at MPI_Finalize.
// A struct takes part by listing its fields: `void fields(auto& visit) { visit(a, b); }`.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/journal/system/file.hpp"

namespace landfall::formats::journal {

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Packer {
 public:
  template <class... T>
  void operator()(T&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class T>
  void put(T& value) {
    if constexpr (Scalar<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      auto size = static_cast<std::uint32_t>(value.size());
      put(size);
      for (auto& element : value) {
        put(element);
      }
    } else {
      value.fields(*this);
    }
  }
};

/// Allocates only for the bytes that are there.
class Unpacker {
 public:
  /// Thrown when the bytes run out.
  struct CutShort : Error {
    CutShort() : Error("it ends inside a definition") {}
  };

  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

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
  std::string_view rest() const { return rest_; }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (Scalar<T>) {
      if (rest_.size() < sizeof value) {
        throw CutShort();
      }
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_.remove_prefix(sizeof value);
    } else if constexpr (requires { value.size(); }) {
      value.clear();
      for (auto size = next<std::uint32_t>(); size > 0; --size) {
        value.push_back(next<typename T::value_type>());
      }
    } else {
      value.fields(*this);
    }
  }

  std::string_view rest_;
};

template <class... T>
std::string pack(T... values) {
  Packer packer;
  packer(values...);
  return std::move(packer.bytes);
}

template <class T>
T unpack(std::string_view bytes) {
  return Unpacker(bytes).next<T>();
}

}  // namespace landfall::formats::journal
