#include "formats/journal/layout/definitions.hpp"

namespace landfall::formats::journal {
namespace {

bool is_none_or_below(std::uint32_t number, std::size_t count) {
  return number == no_number || number < count;
}

std::uint64_t size_of(const Group& group) {
  std::uint64_t size = 0;
  for (const Group::Run& run : group.runs) {
    size += run.count;
  }
  return size;
}

void check(const Group& group, std::int64_t world_size) {
  std::int64_t members = 0;
  for (const Group::Run& run : group.runs) {
    members += run.count;
    require_valid(run.count > 0 && members <= world_size);
    const std::int64_t last = run.first + std::int64_t{run.step} * (run.count - 1);
    require_valid(run.first >= 0 && run.first < world_size && last >= 0 && last < world_size);
  }
}

void read_entry(Entries& input, Definitions& into) {
  switch (input.next_tag()) {
    case Author::tag:
      into.author = input.next<Author>();
      break;
    case Property::tag: {
      auto property = input.next<Property>();
      into.properties[property.name] = std::move(property.value);
      break;
    }
    case ClockPair::tag:
      into.clock_pairs.push_back(input.next<ClockPair>());
      break;
    case Group::tag: {
      auto group = input.next<Group>();
      check(group, into.identity.world_size);
      into.groups.push_back(std::move(group));
      break;
    }
    case Communicator::tag: {
      const auto communicator = input.next<Communicator>();
      require_valid(is_none_or_below(communicator.parent, into.communicators.size()) &&
                    is_none_or_below(communicator.group, into.groups.size()) &&
                    is_none_or_below(communicator.remote_group, into.groups.size()) &&
                    communicator.kind <= ContextKind::file);
      // Only a communicator has children, and every window and file has one for a parent.
      require_valid(communicator.parent == no_number
                        ? communicator.kind == ContextKind::communicator
                        : into.communicators[communicator.parent].kind ==
                              ContextKind::communicator);
      require_valid(communicator.substitutes == no_number ||
                    (communicator.substitutes < into.communicators.size() &&
                     into.communicators[communicator.substitutes].kind == communicator.kind));
      into.communicators.push_back(communicator);
      break;
    }
    case CommunicatorName::tag: {
      auto named = input.next<CommunicatorName>();
      require_valid(named.communicator < into.communicators.size());
      into.communicator_names[named.communicator] = std::move(named.name);
      break;
    }
    case FileName::tag:
      into.files.push_back(input.next<FileName>());
      break;
    case RangeName::tag: {
      auto range = input.next<RangeName>();
      require_valid(range.source > model::RangeSource::none &&
                    range.source <= model::RangeSource::petsc);
      into.ranges.push_back(std::move(range));
      break;
    }
    case RangeRenaming::tag: {
      auto renaming = input.next<RangeRenaming>();
      require_valid(renaming.range < into.ranges.size());
      into.ranges[renaming.range].name = std::move(renaming.name);
      break;
    }
    default:
      read_code_entry(input, into.code);
  }
}

}  // namespace

void Group::add(std::int32_t rank) {
  if (!runs.empty()) {
    Run& run = runs.back();
    if (run.count == 1) {
      run.step = rank - run.first;
    }
    if (rank == run.first + std::int64_t{run.step} * run.count) {
      ++run.count;
      return;
    }
  }
  runs.push_back({rank, 0, 1});
}

std::vector<std::uint64_t> Group::members() const {
  std::vector<std::uint64_t> ranks;
  for (const Run& run : runs) {
    for (std::int64_t index = 0; index < run.count; ++index) {
      ranks.push_back(static_cast<std::uint64_t>(run.first + index * run.step));
    }
  }
  return ranks;
}

Definitions parse_definitions(std::string_view bytes, const std::filesystem::path& file) {
  Definitions definitions;
  Entries input(bytes, file);
  try {
    const auto identity = input.next<Identity>();
    require_valid(identity.rank < identity.world_size && identity.world_size <= most_ranks);
    definitions.identity = identity;
    while (!input.done()) {
      read_entry(input, definitions);
    }
  } catch (const Error& error) {
    if (definitions.identity.world_size == 0) {
      throw Error(file, error.what());
    }
    definitions.damage = Error(file, error.what()).what();
    definitions.is_cut_short = dynamic_cast<const Unpacker::CutShort*>(&error) != nullptr;
  }
  // The first group is the world's. A garbled size would cost two files for each rank it invents.
  if (!definitions.groups.empty() &&
      size_of(definitions.groups.front()) != definitions.identity.world_size) {
    throw Error(file, "the job's size is garbled");
  }
  return definitions;
}

}  // namespace landfall::formats::journal
