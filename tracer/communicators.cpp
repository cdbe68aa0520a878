#include "tracer/communicators.hpp"

#include <numeric>
#include <vector>

namespace landfall::tracer {
namespace {

/// Whether MPI can be asked about the handle without raising an error of the tracer's making.
bool looks_valid(MPI_Comm handle) {
  if constexpr (is_open_mpi) {
    return key_of(handle) != 0 && handle != MPI_COMM_NULL;
  } else {
    constexpr std::uint64_t kind_bits = 0x3c000000;
    constexpr std::uint64_t communicator_kind = 0x04000000;
    return (key_of(handle) & kind_bits) == communicator_kind && key_of(handle) >> 30 != 0;
  }
}

std::vector<int> world_ranks_of(MPI_Group group) {
  int size = 0;
  OWN(MPI_Group_size)(group, &size);
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);

  MPI_Group world{};
  OWN(MPI_Comm_group)(MPI_COMM_WORLD, &world);
  std::vector<int> world_ranks = ranks;
  // Open MPI's translation takes time with the square of the size.
  if (group != world) {
    OWN(MPI_Group_translate_ranks)(group, size, ranks.data(), world, world_ranks.data());
  }
  OWN(MPI_Group_free)(&world);
  return world_ranks;
}

}  // namespace

Communicators::Communicators(journal::DefinitionsWriter& definitions) : definitions_(definitions) {
  add(MPI_COMM_WORLD, MPI_COMM_NULL);
  world_ = *find(MPI_COMM_WORLD);
  world_key_ = key_of(MPI_COMM_WORLD);
  rename(MPI_COMM_WORLD, "MPI_COMM_WORLD");
  define(MPI_COMM_SELF, MPI_COMM_NULL, {.size = 1, .peers = 1}, {});
  rename(MPI_COMM_SELF, "MPI_COMM_SELF");
}

const Communicator* Communicators::adopt(MPI_Comm handle) {
  int is_inter = 0;
  if (!looks_valid(handle) || OWN(MPI_Comm_test_inter)(handle, &is_inter) != MPI_SUCCESS) {
    return nullptr;
  }
  add(handle, MPI_COMM_NULL);
  return &entries_[key_of(handle)].facts;
}

std::uint32_t Communicators::take_group(MPI_Group group, std::uint64_t& members) {
  const std::vector<int> ranks = world_ranks_of(group);
  OWN(MPI_Group_free)(&group);
  members += journal::fingerprint(journal::pack(ranks));
  journal::Group definition;
  for (std::size_t index = 0; index < ranks.size() && ranks[index] != MPI_UNDEFINED; ++index) {
    definition.add(ranks[index]);
  }

  const std::lock_guard lock(mutex_);
  auto known = groups_.find(definition);
  if (known == groups_.end()) {
    known = groups_.emplace(definition, definitions_.add(definition)).first;
  }
  return known->second;
}

void Communicators::add(MPI_Comm handle, MPI_Comm parent) {
  Communicator facts;
  Shape shape;
  MPI_Group group{};
  int is_inter = 0;
  OWN(MPI_Comm_test_inter)(handle, &is_inter);
  OWN(MPI_Comm_rank)(handle, &facts.rank);
  OWN(MPI_Comm_size)(handle, &facts.size);
  OWN(MPI_Comm_group)(handle, &group);
  shape.group = take_group(group, shape.members);
  facts.peers = facts.size;
  facts.is_inter = is_inter != 0;
  if (facts.is_inter) {
    OWN(MPI_Comm_remote_size)(handle, &facts.peers);
    OWN(MPI_Comm_remote_group)(handle, &group);
    shape.remote_group = take_group(group, shape.members);
  }
  define(handle, parent, facts, shape);
}

void Communicators::add_copy(MPI_Comm handle, MPI_Comm original) {
  if (find(original) != nullptr) {
    const Entry& entry = entries_[key_of(original)];
    define(handle, original, entry.facts, entry.shape);
  }
}

void Communicators::define(MPI_Comm handle, MPI_Comm parent, Communicator facts,
                           const Shape& shape) {
  Entry* origin = find(parent) != nullptr ? entries_.find(key_of(parent)) : nullptr;
  Entry& entry = entries_[key_of(handle)];

  const std::lock_guard lock(mutex_);
  const std::uint64_t earlier = (origin != nullptr ? origin->children : orphans_)[shape.members]++;
  entry.identity = journal::fingerprint(
      journal::pack(origin != nullptr ? origin->identity : 0, shape.members, earlier));
  facts.number = definitions_.add(journal::Communicator{
      entry.identity, origin != nullptr ? origin->facts.number : journal::no_number, shape.group,
      shape.remote_group});
  entry.facts = facts;
  entry.shape = shape;
  entry.children.clear();
  entry.is_alive.store(true, std::memory_order_release);
}

void Communicators::rename(MPI_Comm handle, const char* name) {
  if (const Communicator* communicator = find(handle)) {
    definitions_.add(journal::CommunicatorName{communicator->number, name});
  }
}

void Communicators::forget(MPI_Comm handle) {
  Entry* entry = entries_.find(key_of(handle));
  // Freeing either of these fails.
  if (entry != nullptr && handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF) {
    entry->is_alive = false;
  }
}

}  // namespace landfall::tracer
