// The reflection that C++20 lacks: an aggregate's members, and the number of an enumeration's
// values.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace landfall::shards {

/// Initialises a member of any type. It is never run, but Clang wants a body for a file's own
/// types.
struct AnyMember {
  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    __builtin_unreachable();
  }
};

// GCC remarks on the two equally good ways to make a std::optional of an AnyMember.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
template <class Aggregate, class... Known>
constexpr std::size_t count_members() {
  if constexpr (requires { Aggregate{Known()..., AnyMember()}; }) {
    return count_members<Aggregate, Known..., AnyMember>();
  } else {
    return sizeof...(Known);
  }
}
#pragma GCC diagnostic pop

/// Returns `visit(members...)`. The aggregate must have no base and no bit-field.
template <class Aggregate, class Visit>
constexpr auto with_members(Aggregate& object, Visit&& visit) {
  constexpr std::size_t count = count_members<std::remove_const_t<Aggregate>>();
  static_assert(count <= 24, "list its members in `fields`");
#define LANDFALL_MEMBERS(number, ...) \
  if constexpr (count == (number)) {  \
    auto& [__VA_ARGS__] = object;     \
    return visit(__VA_ARGS__);        \
  }
  LANDFALL_MEMBERS(1, a)
  LANDFALL_MEMBERS(2, a, b)
  LANDFALL_MEMBERS(3, a, b, c)
  LANDFALL_MEMBERS(4, a, b, c, d)
  LANDFALL_MEMBERS(5, a, b, c, d, e)
  LANDFALL_MEMBERS(6, a, b, c, d, e, f)
  LANDFALL_MEMBERS(7, a, b, c, d, e, f, g)
  LANDFALL_MEMBERS(8, a, b, c, d, e, f, g, h)
  LANDFALL_MEMBERS(9, a, b, c, d, e, f, g, h, i)
  LANDFALL_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
  LANDFALL_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
  LANDFALL_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  LANDFALL_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  LANDFALL_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  LANDFALL_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  LANDFALL_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  LANDFALL_MEMBERS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  LANDFALL_MEMBERS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  LANDFALL_MEMBERS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  LANDFALL_MEMBERS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  LANDFALL_MEMBERS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  LANDFALL_MEMBERS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  LANDFALL_MEMBERS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  LANDFALL_MEMBERS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
#undef LANDFALL_MEMBERS
  if constexpr (count == 0) {
    return visit();
  }
}

/// Compilers spell a value that has no name as a cast: "(Kind)7".
template <auto value>
constexpr bool has_a_name() {
  constexpr std::string_view function = __PRETTY_FUNCTION__;
  constexpr char before_digits = function[function.find_last_not_of("]0123456789")];
  return before_digits != ')' && before_digits != ' ';
}

/// Of an enumeration whose values count up from 0.
template <class Enumeration, std::size_t known = 0>
constexpr std::size_t count_enumerators() {
  if constexpr (has_a_name<static_cast<Enumeration>(known)>()) {
    return count_enumerators<Enumeration, known + 1>();
  } else {
    return known;
  }
}

}  // namespace landfall::shards
