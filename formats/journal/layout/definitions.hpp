// The definitions that a rank's records refer to. They are appended to its definitions file as they
// come up, in the form of entries.hpp.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/journal/layout/clock_map.hpp"
#include "formats/journal/layout/code.hpp"
#include "formats/journal/layout/entries.hpp"
#include "formats/journal/system/liveness.hpp"
#include "model/range_source.hpp"

namespace landfall::formats::journal {

/// Far above any job, and low enough for a garbled size to do no harm.
inline constexpr std::uint32_t most_ranks = 1U << 22;

/// The first entry.
struct Identity {
  static constexpr char tag = 'I';
  std::uint32_t rank = 0;
  std::uint32_t world_size = 0;
  std::string host;
  std::uint64_t clock_domain = 0;  ///< Equal for ranks that read one and the same clock.
  std::string local_folder;        ///< Holds its other files, if they are not beside this one.

  void fields(auto& visit) { visit(rank, world_size, host, clock_domain, local_folder); }
};

/// One of otf2::rank_property.
struct Property {
  static constexpr char tag = 'P';
  std::string name;
  std::string value;

  void fields(auto& visit) { visit(name, value); }
  friend bool operator==(const Property&, const Property&) = default;
};

/// World ranks as arithmetic runs, which keeps regular groups small at any size.
/// It ends before the first member that lies outside the job.
struct Group {
  static constexpr char tag = 'G';

  struct Run {
    std::int32_t first = 0;
    std::int32_t step = 0;
    std::uint32_t count = 0;

    void fields(auto& visit) { visit(first, step, count); }
    friend auto operator<=>(const Run&, const Run&) = default;
  };

  std::vector<Run> runs;

  void add(std::int32_t rank);
  std::vector<std::uint64_t> members() const;
  void fields(auto& visit) { visit(runs); }
  friend auto operator<=>(const Group&, const Group&) = default;
};

/// In the order of model::ContextKind.
enum class ContextKind : std::uint8_t { communicator, window, file };

/// A communicator, or a window or file, whose parent is its communicator. Since version 3, one
/// definition can stand for several that exist one after another.
struct Communicator {
  static constexpr char tag = 'C';
  std::uint64_t identity = 0;  ///< All members derive the same one, without a message.
  std::uint32_t parent = no_number;
  std::uint32_t group = no_number;  ///< None for MPI_COMM_SELF.
  std::uint32_t remote_group = no_number;
  ContextKind kind = ContextKind::communicator;
  /// The shared definition that it would have used, had that not been in use or had another name.
  std::uint32_t substitutes = no_number;

  void fields(auto& visit) { visit(identity, parent, group, remote_group, kind, substitutes); }
  void fields_of_version_2(auto& visit) { visit(identity, parent, group, remote_group, kind); }
  void fields_of_version_1(auto& visit) { visit(identity, parent, group, remote_group); }
};

struct CommunicatorName {
  static constexpr char tag = 'N';
  std::uint32_t communicator = 0;
  std::string name;

  void fields(auto& visit) { visit(communicator, name); }
};

/// A file that is used outside MPI. This and the next two exist since version 3.
struct FileName {
  static constexpr char tag = 'L';
  static constexpr std::uint64_t unknown_size = UINT64_MAX;
  std::string name;  ///< As in model::File.
  /// A hash of its path, which tells apart the files of one name. Zero where it is known by name
  /// alone. It never reaches an archive.
  std::uint64_t identity = 0;
  std::uint64_t size = unknown_size;

  void fields(auto& visit) { visit(name, identity, size); }
};

struct RangeName {
  static constexpr char tag = 'R';
  std::string name;  ///< Empty if it may not be a range at all. Readers leave such a range out.
  model::RangeSource source = model::RangeSource::none;

  void fields(auto& visit) { visit(name, source); }
  friend auto operator<=>(const RangeName&, const RangeName&) = default;
};

/// Gives a RangeName its name, or takes it away.
struct RangeRenaming {
  static constexpr char tag = 'W';
  std::uint32_t range = 0;
  std::string name;

  void fields(auto& visit) { visit(range, name); }
};

struct Definitions {
  Identity identity;
  std::optional<Author> author;  ///< Since version 2.
  std::map<std::string, std::string> properties;
  std::vector<ClockPair> clock_pairs;
  Code code;
  Code sampled_code;  ///< Not from this file: see SampleLog.
  std::vector<Group> groups;
  std::vector<Communicator> communicators;
  std::map<std::uint32_t, std::string> communicator_names;
  std::vector<FileName> files;
  std::vector<RangeName> ranges;
  std::string damage;         ///< Why the rest of the file was not read; empty if all was.
  bool is_cut_short = false;  ///< The damage is that the file ends inside an entry.
};

/// Every number in the result is in range. Throws Error if not even the identity can be read.
Definitions parse_definitions(std::string_view bytes, const std::filesystem::path& file);

}  // namespace landfall::formats::journal
