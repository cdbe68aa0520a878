#include "formats/otf2/write/catalog.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "formats/otf2/write/fixed_ids.hpp"

namespace landfall::formats::otf2::write {
namespace {

using Numbers = std::vector<std::uint32_t>;

void renumber(Numbers& numbers, const Numbers& new_numbers) {
  for (std::uint32_t& number : numbers) {
    number = new_numbers[number];
  }
}

Numbers count_to(std::size_t size, std::uint32_t first = 0) {
  Numbers numbers(size);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

RankIds Renumbering::operator()(RankIds ids) const {
  for (RankIds::Site& site : ids.sites) {
    site = {functions[site.region], sites[site.calling_context], site.file_operation};
  }
  renumber(ids.stacks, sites);
  renumber(ids.communicators, communicators);
  renumber(ids.groups, groups);
  renumber(ids.files, files);
  renumber(ids.ranges, functions);
  return ids;
}

Renumbering Renumbering::operator()(Renumbering earlier) const {
  renumber(earlier.functions, functions);
  renumber(earlier.sites, sites);
  renumber(earlier.communicators, communicators);
  renumber(earlier.groups, groups);
  renumber(earlier.files, files);
  return earlier;
}

Catalog::Catalog() {
  static_assert(program_region == 0);
  functions({});
}

RankIds Catalog::add(const journal::Definitions& definitions) {
  Contents own{.code = definitions.code, .groups = definitions.groups, .files = definitions.files};
  RankIds ids{.communicators = count_to(definitions.communicators.size()),
              .groups = count_to(definitions.groups.size()),
              .files = count_to(definitions.files.size())};
  for (const journal::Site& site : definitions.code.sites) {
    const auto number = static_cast<std::uint32_t>(ids.sites.size());
    ids.sites.push_back(
        {number, number,
         model::file_operation_of(site.function).value_or(model::FileOperation::other)});
    own.functions.push_back({site.function});
  }
  for (const journal::RangeName& range : definitions.ranges) {
    ids.ranges.push_back(static_cast<std::uint32_t>(own.functions.size()));
    own.functions.push_back(range.name.empty() ? Function() : range);
  }
  for (const journal::Communicator& communicator : definitions.communicators) {
    own.communicators.push_back({"", communicator});
  }
  for (const auto& [number, name] : definitions.communicator_names) {
    own.communicators[number].name = name;
  }
  ids = merge(own)(std::move(ids));
  ids.stacks = code_.merge(definitions.sampled_code);
  return ids;
}

Renumbering Catalog::merge(const Contents& other) {
  Renumbering numbers;
  for (const Function& function : other.functions) {
    numbers.functions.push_back(functions(function));
  }
  numbers.sites = code_.merge(other.code);
  for (const journal::Group& group : other.groups) {
    numbers.groups.push_back(groups(group));
  }
  for (const journal::FileName& file : other.files) {
    const std::uint32_t number = file_identities_({file.name, file.identity});
    if (number == files.size()) {
      files.push_back(file);
    } else if (files[number].size != file.size) {
      files[number].size = journal::FileName::unknown_size;
    }
    numbers.files.push_back(number);
  }
  const auto group = [&](std::uint32_t number) {
    return number == journal::no_number ? number : numbers.groups[number];
  };
  const auto context = [&](std::uint32_t number) {
    return number == journal::no_number ? number : numbers.communicators[number];
  };
  const std::size_t known = communicators.size();
  for (const auto& [name, theirs, is_disputed] : other.communicators) {
    const std::uint32_t number = identities_(theirs.identity);
    if (number == communicators.size()) {
      communicators.push_back(
          {name,
           {theirs.identity, context(theirs.parent), group(theirs.group),
            group(theirs.remote_group), theirs.kind, context(theirs.substitutes)}});
      // Without a group, each rank is the only member of its own.
      if (theirs.substitutes != journal::no_number && theirs.group != journal::no_number) {
        substitutes_.push_back(number);
      }
    } else if (communicators[number].name.empty()) {
      communicators[number].name = name;
    }
    communicators[number].is_disputed =
        communicators[number].is_disputed ||
        (is_disputed && communicators[number].definition.substitutes != journal::no_number);
    numbers.communicators.push_back(number);
  }
  find_disputes(numbers.communicators, known);
  return numbers;
}

void Catalog::find_disputes(const Numbers& theirs, std::size_t known) {
  std::vector<bool> is_in_both(communicators.size());
  for (const std::uint32_t number : theirs) {
    is_in_both[number] = number < known;
  }
  for (const std::uint32_t number : substitutes_) {
    Communicator& substitute = communicators[number];
    if (is_in_both[substitute.definition.substitutes] && !is_in_both[number]) {
      substitute.is_disputed = true;
    }
  }
}

Catalog::Contents Catalog::contents() const {
  return {functions.values(), code_.code(), groups.values(), communicators, files};
}

Renumbering Catalog::resolve(const journal::OpenMapped& open_mapped) {
  // The tables for merging are freed first, so that the contexts can have their memory.
  const journal::Code code = std::exchange(code_, {}).code();
  contexts = CallingContexts(code, open_mapped);
  return {count_to(functions.size()), contexts.of_sites(), context_refs(), count_to(groups.size()),
          count_to(files.size(), first_file_handle())};
}

std::uint32_t Catalog::first_file_handle() const {
  return static_cast<std::uint32_t>(std::ranges::count_if(communicators, [](const auto& one) {
    return one.definition.kind == journal::ContextKind::file && !one.is_disputed;
  }));
}

std::vector<std::uint32_t> Catalog::context_refs() const {
  std::map<journal::ContextKind, std::uint32_t> counts;
  Numbers refs;
  for (const Communicator& communicator : communicators) {
    const journal::ContextKind kind = communicator.definition.kind;
    const std::uint32_t ref = communicator.is_disputed ? refs[communicator.definition.substitutes]
                                                       : ContextRef::of(kind, counts[kind]++).word;
    refs.push_back(ref);
  }
  return refs;
}

}  // namespace landfall::formats::otf2::write
