#include "formats/otf2/write/catalog.hpp"

#include "formats/otf2/names.hpp"

namespace landfall::formats::otf2::write {

RankIds Catalog::add(const journal::Definitions& definitions) {
  Rank& rank = ranks[definitions.identity.rank];
  rank.host = hosts(definitions.identity.host);
  rank.properties = definitions.properties;
  if (first_rank_ == nullptr) {
    first_rank_ = &rank;
  } else {
    std::erase_if(rank.properties, [this](const auto& property) {
      const auto common = first_rank_->properties.find(property.first);
      return (property.first.starts_with(rank_property::setting) ||
              property.first.starts_with(rank_property::in_force)) &&
             common != first_rank_->properties.end() && common->second == property.second;
    });
  }

  RankIds ids;
  for (const journal::Site& site : definitions.sites) {
    const Place place{modules(definitions.modules[site.module]), site.offset};
    ids.sites.push_back({functions(site.function), places(place)});
  }
  ids.communicators = add_communicators(definitions);
  return ids;
}

std::vector<std::uint32_t> Catalog::add_communicators(const journal::Definitions& definitions) {
  const auto group = [&](std::uint32_t local) {
    return local == journal::no_number ? local : groups(definitions.groups[local]);
  };
  std::vector<std::uint32_t> numbers;
  for (const journal::Communicator& local : definitions.communicators) {
    numbers.push_back(identities_(local.identity));
    if (numbers.back() == communicators.size()) {
      const std::uint32_t parent =
          local.parent == journal::no_number ? local.parent : numbers[local.parent];
      communicators.push_back(
          {"", {local.identity, parent, group(local.group), group(local.remote_group)}});
    }
  }
  for (const auto& [local, name] : definitions.communicator_names) {
    std::string& known = communicators[numbers[local]].name;
    known = known.empty() ? name : known;
  }
  return numbers;
}

}  // namespace landfall::formats::otf2::write
