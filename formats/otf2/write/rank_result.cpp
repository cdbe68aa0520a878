#include "formats/otf2/write/rank_result.hpp"

#include <algorithm>

#include "formats/otf2/names.hpp"

namespace landfall::formats::otf2::write {

std::vector<journal::Property> properties_of(const journal::Definitions& definitions) {
  std::vector<journal::Property> properties;
  properties.reserve(definitions.properties.size());
  for (const auto& [name, value] : definitions.properties) {
    properties.push_back({name, value});
  }
  return properties;
}

bool may_drop(const journal::Definitions& definitions) {
  return definitions.properties.contains(rank_property::may_drop);
}

void RankResult::describe(const journal::Definitions& definitions,
                          const std::vector<journal::Property>& common) {
  host = definitions.identity.host;
  properties = properties_of(definitions);
  std::erase_if(properties, [&](const journal::Property& property) {
    if (property.name.starts_with(rank_property::warning)) {
      return property.value.empty();  // An empty warning withdraws an earlier one.
    }
    return (property.name.starts_with(rank_property::setting) ||
            property.name.starts_with(rank_property::in_force)) &&
           std::ranges::find(common, property) != common.end();
  });
}

}  // namespace landfall::formats::otf2::write
