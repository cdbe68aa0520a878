// The definitions that ranks have in common, each kept once. Catalogs merge, in any grouping, so a
// job can build its own along a tree of ranks.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/journal/layout/definitions.hpp"
#include "formats/numbering.hpp"
#include "formats/otf2/write/calling_contexts.hpp"
#include "formats/otf2/write/code_catalog.hpp"
#include "formats/otf2/write/rank_result.hpp"

namespace landfall::formats::otf2::write {

/// For each number in one catalog, the number in another that it was merged into.
struct Renumbering {
  std::vector<std::uint32_t> functions;
  std::vector<std::uint32_t> sites;
  std::vector<std::uint32_t> communicators;
  std::vector<std::uint32_t> groups;
  std::vector<std::uint32_t> files;

  /// Translates ids, or an earlier renumbering, into the other catalog's numbers.
  RankIds operator()(RankIds ids) const;
  Renumbering operator()(Renumbering earlier) const;

  void fields(auto& visit) { visit(functions, sites, communicators, groups, files); }
};

class Catalog {
 public:
  /// A range or, if it has no source, an MPI or file function.
  using Function = journal::RangeName;

  struct Communicator {
    std::string name;
    journal::Communicator definition;  ///< Its parent comes before it.
    /// True for a substitute that some members lack. Those used the shared definition, and so in
    /// the archive all members do.
    bool is_disputed = false;

    void fields(auto& visit) { visit(name, definition, is_disputed); }
  };

  /// A catalog as it is sent to another rank.
  struct Contents {
    std::vector<Function> functions;
    journal::Code code;
    std::vector<journal::Group> groups;
    std::vector<Communicator> communicators;
    std::vector<journal::FileName> files;

    void fields(auto& visit) { visit(functions, code, groups, communicators, files); }
  };

  Catalog();

  RankIds add(const journal::Definitions& definitions);
  Renumbering merge(const Contents& other);
  Contents contents() const;
  /// Call it once all ranks are merged. Looks up the names of their code, and returns the mapping
  /// from this catalog's numbers to the archive's.
  Renumbering resolve(const journal::OpenMapped& open_mapped);
  /// The ContextRef of each of `communicators`, as a word.
  std::vector<std::uint32_t> context_refs() const;
  /// The handles of `files` follow those of MPI's files.
  std::uint32_t first_file_handle() const;

  /// The archive's first regions. That at `program_region` has no name here.
  Numbering<Function> functions;
  CallingContexts contexts;  ///< Made by `resolve`.
  Numbering<journal::Group> groups;
  std::vector<Communicator> communicators;
  std::vector<journal::FileName> files;

 private:
  /// `theirs` are this catalog's numbers for the communicators of one that was just merged in. The
  /// first `known` communicators were here before that.
  void find_disputes(const std::vector<std::uint32_t>& theirs, std::size_t known);

  CodeCatalog code_;
  std::vector<std::uint32_t> substitutes_;
  Numbering<std::uint64_t> identities_;
  Numbering<std::pair<std::string, std::uint64_t>> file_identities_;
};

}  // namespace landfall::formats::otf2::write
