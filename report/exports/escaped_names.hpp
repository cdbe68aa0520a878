// A trace's names, escaped once for an export that repeats them millions of times.
#pragma once

#include <string>
#include <string_view>

#include "model/definitions.hpp"

namespace landfall::report {

/// An invalid id gives the escaped empty text.
class EscapedNames {
 public:
  EscapedNames(const model::Definitions& definitions, std::string (*escape)(std::string_view))
      : none_(escape("")) {
    for (const model::Region& region : definitions.regions) {
      regions_.push_back(escape(region.name));
    }
    for (const model::Site& site : definitions.sites) {
      sites_.push_back(escape(site.label()));
    }
    for (const model::CommunicatorId id : definitions.communicators.ids()) {
      communicators_.push_back(escape(definitions.communicator_label(id)));
    }
  }

  std::string_view operator[](model::RegionId id) const {
    return id.valid() ? regions_[id] : none_;
  }
  std::string_view operator[](model::SiteId id) const { return id.valid() ? sites_[id] : none_; }
  std::string_view operator[](model::CommunicatorId id) const {
    return id.valid() ? communicators_[id] : none_;
  }

 private:
  std::string none_;
  model::Column<model::RegionId, std::string> regions_;
  model::Column<model::SiteId, std::string> sites_;
  model::Column<model::CommunicatorId, std::string> communicators_;
};

}  // namespace landfall::report
