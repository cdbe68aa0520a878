// The definitions of the whole job, merged one rank at a time. What ranks have in common is kept
// once, so its size grows with the rank count and not with its square.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/journal/definitions.hpp"
#include "formats/otf2/write/exchange.hpp"

namespace landfall::formats::otf2::write {

/// Numbers distinct values densely, in the order in which they first appear.
template <class T>
class Numbering {
 public:
  std::uint32_t operator()(const T& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, size());
    if (is_new) {
      values_.push_back(&entry->first);
    }
    return entry->second;
  }

  std::uint32_t size() const { return static_cast<std::uint32_t>(values_.size()); }
  const T& operator[](std::uint32_t number) const { return *values_[number]; }

 private:
  std::map<T, std::uint32_t> numbers_;
  std::vector<const T*> values_;
};

struct Catalog {
  struct Place {
    std::uint32_t module = 0;
    std::uint64_t offset = 0;

    friend auto operator<=>(const Place&, const Place&) = default;
  };

  struct Communicator {
    std::string name;
    journal::Communicator definition;  ///< With the catalog's numbers.
  };

  struct Rank {
    std::uint32_t host = journal::no_number;
    std::map<std::string, std::string> properties;
    RankResult result;
  };

  explicit Catalog(std::uint32_t world_size) : ranks(world_size) {}

  /// Ranks must come in ascending order.
  RankIds add(const journal::Definitions& definitions);

  Numbering<std::string> functions;  ///< The archive's first regions.
  Numbering<journal::Module> modules;
  Numbering<Place> places;  ///< The archive's calling contexts.
  Numbering<journal::Group> groups;
  Numbering<std::string> hosts;
  std::vector<Communicator> communicators;
  std::vector<Rank> ranks;

 private:
  std::vector<std::uint32_t> add_communicators(const journal::Definitions& definitions);

  Numbering<std::uint64_t> identities_;
  const Rank* first_rank_ = nullptr;
};

}  // namespace landfall::formats::otf2::write
