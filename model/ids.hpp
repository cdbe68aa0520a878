// Typed 32-bit indices, and the columns that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "model/rows.hpp"

namespace landfall::model {

/// An index into the columns of one table. Default-constructed, it refers to nothing.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : value_(static_cast<std::uint32_t>(index)) {}

  constexpr bool valid() const { return value_ != none; }
  constexpr std::uint32_t index() const { return value_; }
  constexpr Id next() const { return Id(value_ + std::size_t{1}); }
  constexpr Id previous() const { return Id(value_ - std::size_t{1}); }
  friend constexpr auto operator<=>(Id, Id) = default;

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t value_ = none;
};

// Across the trace.
using Rank = Id<struct RankTag>;  ///< Always a rank of MPI_COMM_WORLD.
using FileId = Id<struct FileTag>;
using HostId = Id<struct HostTag>;
using ClockId = Id<struct ClockTag>;
using ShardId = Id<struct ShardTag>;
using RegionId = Id<struct RegionTag>;
using SiteId = Id<struct SiteTag>;
using PathId = Id<struct PathTag>;
using GroupId = Id<struct GroupTag>;
using CommunicatorId = Id<struct CommunicatorTag>;

// Within one process.
using ThreadId = Id<struct ThreadTag>;
using CallId = Id<struct CallTag>;
using RequestId = Id<struct RequestTag>;
using CollectiveId = Id<struct CollectiveTag>;
using AccessId = Id<struct AccessTag>;

/// The ids from `first` up to, but not including, `last`.
template <class IdType>
struct IdRange {
  struct Iterator {
    IdType id;
    constexpr IdType operator*() const { return id; }
    constexpr void operator++() { id = id.next(); }
    friend constexpr bool operator==(Iterator, Iterator) = default;
  };

  IdType first{0};
  IdType last{0};

  constexpr Iterator begin() const { return {first}; }
  constexpr Iterator end() const { return {last}; }
  constexpr std::size_t size() const { return last.index() - first.index(); }
  constexpr bool empty() const { return first == last; }
  constexpr bool contains(IdType id) const { return first <= id && id < last; }
};

/// Rows that only their own id type can index.
template <class IdType, class T>
class Column : public Rows<T> {
 public:
  using Rows<T>::Rows;

  [[gnu::always_inline]] T& operator[](IdType id) { return *this->checked_address(id.index()); }
  [[gnu::always_inline]] const T& operator[](IdType id) const {
    return *this->checked_address(id.index());
  }
  IdRange<IdType> ids() const { return {IdType(0), IdType(this->size())}; }

  [[gnu::always_inline]] IdType add(T value) {
    this->push_back(std::move(value));
    return IdType(this->size() - 1);
  }
};

/// A row of one rank's table, named from outside that rank.
template <class IdType>
struct OnRank {
  Rank rank;
  IdType id;

  constexpr bool valid() const { return id.valid(); }
  friend constexpr auto operator<=>(OnRank, OnRank) = default;
};

using CallRef = OnRank<CallId>;
using RequestRef = OnRank<RequestId>;
using CollectiveRef = OnRank<CollectiveId>;

}  // namespace landfall::model
