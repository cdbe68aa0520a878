#include "tracer/stacks/site_finder.hpp"

#include <algorithm>

namespace landfall::tracer {

std::uint32_t SiteFinder::find_in_python(std::uint32_t native_stack) {
  return python_stacks_.find(sites_.python(), native_stack, sites_.outer_frames())
      .value_or(unknown);
}

std::uint32_t SiteFinder::find_by_walking(const char* function, Caller caller) {
  const StackCache::Known* known = is_stale_ ? nullptr : walks_.find(function, caller);
  return known != nullptr ? site_of(*known) : unknown;
}

bool SiteFinder::is_python_importing(Caller caller) {
  if (!sites_.interpreter().contains(caller.return_address - 1)) {
    return false;
  }
  sites_.python().read(innermost_, 1);
  return !innermost_.empty() &&
         sites_.python().bytes_of(innermost_.front().code).file.starts_with("<frozen importlib");
}

void SiteFinder::clear_if_due() {
  if (is_stale_.exchange(false) || stacks_.is_full() || python_stacks_.is_full()) {
    stacks_.clear();
    walks_.clear();
    stacks_by_site_.clear();
    python_stacks_ = {};
  }
}

std::uint32_t SiteFinder::learn(const char* function, Caller caller) {
  clear_if_due();
  return remember(function, caller, sites_.define(function, caller));
}

std::uint32_t SiteFinder::learn_file_call(const char* function, Caller caller) {
  clear_if_due();
  const std::optional<Sites::Defined> defined = sites_.define_file_call(function, caller);
  return defined ? remember(function, caller, *defined) : sites_.without_path(function);
}

std::uint32_t SiteFinder::remember(const char* function, Caller caller,
                                   const Sites::Defined& defined) {
  const auto find_native = [&] {
    const StackCache::Known* known = stacks_.find(function, caller);
    return known != nullptr ? known : walks_.find(function, caller);
  };
  if (find_native() == nullptr) {
    const StackCache::Known fresh{defined.is_in_python ? stacks_in_python_++ : defined.site,
                                  defined.is_in_python};
    // Comparing words is quicker than walking, so a site's first few stacks are known by those.
    constexpr std::uint8_t most_stacks_of_a_site = 16;
    stacks_by_site_.resize(std::max<std::size_t>(stacks_by_site_.size(), defined.site + 1));
    std::uint8_t& stacks = stacks_by_site_[defined.site];
    if (defined.marks.words && (stacks < most_stacks_of_a_site || !defined.marks.steps)) {
      stacks_.add(function, caller, *defined.marks.words, fresh);
      stacks = std::min<std::uint8_t>(stacks + 1, most_stacks_of_a_site);
    } else {
      walks_.add(function, caller, defined.marks, fresh);
    }
  }
  const StackCache::Known* known = find_native();
  if (known != nullptr && known->is_in_python && find_in_python(known->number) == unknown) {
    python_stacks_.add(defined.site);
  }
  return defined.site;
}

}  // namespace landfall::tracer
