// The things that events refer to. All names are valid UTF-8, but may hold any character.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/call_role.hpp"
#include "model/code_kinds.hpp"
#include "model/ids.hpp"
#include "model/range_source.hpp"

namespace landfall::model {

/// An MPI function, a function on files, a range that the program has marked or, in other tools'
/// traces, a piece of the program. One per name and source.
struct Region {
  std::string name;
  CallRole role = CallRole::not_mpi;
  RangeSource source = RangeSource::none;
};

enum class SiteKind : std::uint8_t {
  native,
  inlined,  ///< It has the module and offset of the machine's frame that holds it.
  python,
  binding,  ///< A language binding, such as mpi4py's: between the program and MPI.
  region,   ///< Instrumented by another tool. It encloses a call, but need not have made it.
  cut,      ///< Nameless. It stands for outer frames that were not recorded.
};

/// A place in the program: one frame of a call path.
struct Site {
  std::string function;  ///< Empty without a symbol.
  std::string file;      ///< Empty without debug information.
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t offset = 0;
  SiteKind kind = SiteKind::native;
  /// The module's, in hex, where a debug file that was not found could say more of this place.
  std::string build_id;
  CodeKind code = CodeKind::own;  ///< Set by the PathInterner.

  /// "halo.c:58", or "liblammps.so+0x1a2b" without debug information.
  std::string place() const;
  /// The place, after the function where that is known: "exchange (halo.c:58)".
  std::string label() const;
  /// Whether its file is one of the system's or the compiler's.
  bool is_in_system_header() const;
};

/// A node in the tree of call paths: the frames of `parent`, and one more inside them.
struct Path {
  PathId parent;  ///< Invalid for an outermost frame. Always less than the path's own id.
  SiteId site;
  std::uint32_t depth = 1;  ///< Nodes from the root, this one included.
  /// The frame to which the path's time is charged: the innermost in the user's own code. A Python
  /// frame is preferred to a native one, and a native one to one without a name. Invalid if there
  /// is none.
  PathId owner;
  CodeKind is_in = CodeKind::own;  ///< See kind_of_stack.
};

enum class ContextKind : std::uint8_t { communicator, window, file };

/// A window or a file counts as one too: it has members, and its own order of collective calls.
struct Communicator {
  std::string name;     ///< May be empty. A file has its base name.
  GroupId group;        ///< Invalid for a self-communicator, whose one member is whoever uses it.
  GroupId other_group;  ///< The second side of an inter-communicator.
  ContextKind kind = ContextKind::communicator;

  bool is_inter() const { return other_group.valid(); }
};

/// A file that is used without MPI. Those in different folders can have one name.
struct File {
  /// Its base name. A '#' stands for the numbers of files that were too many to name, and a name in
  /// parentheses for a kind of file: "(standard output)".
  std::string name;
  /// When it was first read. Nothing where that is not known, and for a name of several files.
  std::optional<std::uint64_t> size;
};

struct Host {
  std::string name;
  std::string cpu_model;
};

struct Definitions {
  Column<RegionId, Region> regions;
  Column<SiteId, Site> sites;
  Column<PathId, Path> paths;  ///< Built by a PathInterner, so equal paths have one id.
  /// World ranks in the group's order; an invalid rank is a process outside this job.
  Column<GroupId, std::vector<Rank>> groups;
  Column<CommunicatorId, Communicator> communicators;
  Column<FileId, File> files;
  Column<HostId, Host> hosts;

  const Site& innermost(PathId path) const { return sites[paths[path].site]; }

  // These take an invalid path too, as the one without frames.
  /// The code that made the call itself; invalid where the trace does not say.
  SiteId caller(PathId path) const;
  /// The program's frames, outermost first: without bindings and the mark of a cut.
  std::vector<SiteId> frames(PathId path) const;
  /// Whether outer frames are known to be missing.
  bool is_cut(PathId path) const;
  bool is_in_python(PathId path) const;
  CodeKind kind_of(PathId path) const { return path.valid() ? paths[path].is_in : CodeKind::own; }
  /// The longest path with which both begin.
  PathId common_path(PathId a, PathId b) const;

  /// The ranks of both of its groups, in the groups' order. Empty for a self-communicator.
  std::vector<Rank> members_of(CommunicatorId id) const;
  /// The communicator's name, or "communicator 3" when it has none; "file out.h5".
  std::string communicator_label(CommunicatorId id) const;
  /// Without windows, the trace records only the times of one-sided calls.
  bool has_windows() const;
  /// Empty for an invalid id.
  std::string_view host_name(HostId id) const {
    return id.valid() ? hosts[id].name : std::string_view();
  }
};

}  // namespace landfall::model
