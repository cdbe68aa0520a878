#include "tracer/library/communicators.hpp"

#include <numeric>
#include <vector>

#include "formats/hash.hpp"
#include "formats/numbering.hpp"
#include "tracer/library/open_mpi.hpp"

namespace landfall::tracer {
namespace {

/// Whether MPI can be asked about the handle without raising an error of the tracer's making.
template <class Handle>
bool looks_valid(Handle handle, Handle null) {
  if constexpr (is_open_mpi) {
    return key_of(handle) != 0 && handle != null;
  } else {
    constexpr std::uint64_t kind_bits = 0x3c000000;
    return (key_of(handle) & kind_bits) == key_of(null) && key_of(handle) >> 30 != 0;
  }
}

Neighbours ask_neighbours(MPI_Comm handle, int rank) {
  int topology = MPI_UNDEFINED;
  int in = 0;
  int out = 0;
  int weighted = 0;
  OWN(MPI_Topo_test)(handle, &topology);
  if (topology == MPI_CART) {
    OWN(MPI_Cartdim_get)(handle, &in);
    out = in *= 2;
  } else if (topology == MPI_GRAPH) {
    OWN(MPI_Graph_neighbors_count)(handle, rank, &in);
    out = in;
  } else if (topology == MPI_DIST_GRAPH) {
    OWN(MPI_Dist_graph_neighbors_count)(handle, &in, &out, &weighted);
  }
  // MPICH refuses a null array even where it would write nothing.
  std::vector<int> sources(static_cast<std::size_t>(in) + 1);
  std::vector<int> destinations(static_cast<std::size_t>(out) + 1);
  if (topology == MPI_DIST_GRAPH) {
    std::vector<int> weights(sources.size() + destinations.size());
    OWN(MPI_Dist_graph_neighbors)
    (handle, in, sources.data(), weights.data(), out, destinations.data(),
     &weights[sources.size()]);
  } else {
    if (topology == MPI_GRAPH) {
      OWN(MPI_Graph_neighbors)(handle, rank, in, sources.data());
    }
    for (int place = 0; topology == MPI_CART && place < in; place += 2) {
      OWN(MPI_Cart_shift)(handle, place / 2, 1, &sources[place], &sources[place + 1]);
    }
    destinations = sources;
  }
  sources.pop_back();
  destinations.pop_back();
  return {std::move(sources), std::move(destinations)};
}

/// Takes constant time, because the group that is searched has one member.
bool is_same_process(MPI_Group group, int rank, MPI_Group world, int world_rank) {
  MPI_Group one{};
  int found = MPI_UNDEFINED;
  OWN(MPI_Group_incl)(world, 1, &world_rank, &one);
  OWN(MPI_Group_translate_ranks)(group, 1, &rank, one, &found);
  OWN(MPI_Group_free)(&one);
  return found == 0;
}

/// Open MPI translates each rank by searching the other group, which is quadratic for a whole
/// group. So ranks are guessed and confirmed, and only the rest are translated.
std::vector<int> world_ranks_of(MPI_Group group) {
  MPI_Group world{};
  int size = 0;
  int world_size = 0;
  OWN(MPI_Comm_group)(MPI_COMM_WORLD, &world);
  OWN(MPI_Group_size)(group, &size);
  OWN(MPI_Group_size)(world, &world_size);

  std::vector<int> world_ranks(static_cast<std::size_t>(size));
  std::iota(world_ranks.begin(), world_ranks.end(), 0);
  if (group != world) {
    const std::vector<int> guesses =
        is_open_mpi ? open_mpi::guess_world_ranks(group) : std::vector<int>();
    std::vector<int> unknown;
    for (int rank = 0; rank < size; ++rank) {
      const int guess = guesses.empty() ? -1 : guesses[rank];
      if (guess >= 0 && guess < world_size && is_same_process(group, rank, world, guess)) {
        world_ranks[rank] = guess;
      } else {
        unknown.push_back(rank);
      }
    }
    std::vector<int> found(unknown.size());
    if (!unknown.empty()) {
      OWN(MPI_Group_translate_ranks)
      (group, static_cast<int>(unknown.size()), unknown.data(), world, found.data());
    }
    for (std::size_t index = 0; index < unknown.size(); ++index) {
      world_ranks[unknown[index]] = found[index];
    }
  }
  OWN(MPI_Group_free)(&world);
  return world_ranks;
}

}  // namespace

Communicators::Communicators(journal::DefinitionsWriter& definitions,
                             std::function<std::size_t()> most_names)
    : definitions_(definitions), numbers_(definitions, std::move(most_names)) {
  add(MPI_COMM_WORLD, MPI_COMM_NULL);
  world_ = *find(MPI_COMM_WORLD);
  world_key_ = key_of(MPI_COMM_WORLD);
  rename(MPI_COMM_WORLD, "MPI_COMM_WORLD");
  define(MPI_COMM_SELF, MPI_COMM_NULL, {.size = 1, .peers = 1}, {});
  rename(MPI_COMM_SELF, "MPI_COMM_SELF");
}

const Communicator* Communicators::adopt(MPI_Comm handle) {
  int is_inter = 0;
  if (!looks_valid<MPI_Comm>(handle, MPI_COMM_NULL) ||
      OWN(MPI_Comm_test_inter)(handle, &is_inter) != MPI_SUCCESS) {
    return nullptr;
  }
  add(handle, MPI_COMM_NULL);
  return &entries_[key_of(handle)].facts;
}

std::uint32_t Communicators::take_group(MPI_Group group, std::uint64_t& members) {
  const std::vector<int> ranks = world_ranks_of(group);
  OWN(MPI_Group_free)(&group);
  members += formats::fingerprint(journal::pack(ranks));
  return define_group(ranks);
}

std::optional<std::uint32_t> Communicators::number_of(MPI_Group group) {
  return looks_valid<MPI_Group>(group, MPI_GROUP_NULL)
             ? std::optional(define_group(world_ranks_of(group)))
             : std::nullopt;
}

std::uint32_t Communicators::define_group(const std::vector<int>& ranks) {
  journal::Group definition;
  for (std::size_t index = 0; index < ranks.size() && ranks[index] != MPI_UNDEFINED; ++index) {
    definition.add(ranks[index]);
  }

  const std::lock_guard lock(mutex_);
  return formats::find_or_define(groups_, definition, [&] { return definitions_.add(definition); });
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
  entry.lineage = (origin != nullptr ? origin->lineage : Lineage()).child(shape.members, earlier);
  facts.number = numbers_.open(
      entry.lineage, {.parent = origin != nullptr ? origin->facts.number : journal::no_number,
                      .group = shape.group,
                      .remote_group = shape.remote_group});
  facts.shares_definition = entry.lineage.is_shared();
  entry.facts = facts;
  entry.shape = shape;
  entry.children.clear();
  entry.neighbours.reset();
  entry.is_alive.store(true, std::memory_order_release);
}

void Communicators::rename(MPI_Comm handle, const char* name) {
  if (const Communicator* communicator = find(handle)) {
    set_name(communicator->number, name);
  }
}

std::uint32_t Communicators::add_child(MPI_Comm parent, journal::ContextKind kind,
                                       const std::string& name) {
  Entry& origin = entries_[key_of(parent)];
  const std::lock_guard lock(mutex_);
  const std::uint64_t family = origin.shape.members + static_cast<std::uint64_t>(kind);
  Lineage lineage = origin.lineage.child(family, origin.children[family]++);
  // All ranks share the definition of MPI_COMM_SELF, so there only the name tells files apart.
  if (origin.shape.group == journal::no_number) {
    const std::uint64_t named = formats::fingerprint(journal::pack(lineage.own, name));
    lineage = {named, lineage.is_shared() ? lineage.definition : named};
  }
  return numbers_.open(
      lineage, {.parent = origin.facts.number, .group = origin.shape.group, .kind = kind}, name);
}

const Neighbours& Communicators::neighbours_on(MPI_Comm handle) {
  // Collectives on one communicator never overlap, so this needs no lock.
  Entry& entry = entries_[key_of(handle)];
  return entry.neighbours ? *entry.neighbours
                          : entry.neighbours.emplace(ask_neighbours(handle, entry.facts.rank));
}

bool Communicators::forget(MPI_Comm handle) {
  Entry* entry = entries_.find(key_of(handle));
  // MPI refuses to free the two predefined communicators, so they stay known.
  return entry != nullptr && handle != MPI_COMM_WORLD && handle != MPI_COMM_SELF &&
         entry->is_alive.exchange(false);
}

void Communicators::recall(MPI_Comm handle) {
  entries_[key_of(handle)].is_alive = true;
}

}  // namespace landfall::tracer
