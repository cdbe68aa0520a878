// The archive's calling contexts: the sites' paths with their names and lines, and with a frame for
// each inlined function. See attribute::site for what a reader finds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/journal/layout/definitions.hpp"
#include "formats/numbering.hpp"
#include "model/definitions.hpp"

namespace landfall::formats::otf2::write {

class DefinitionWriter;

class CallingContexts {
 public:
  CallingContexts() = default;
  /// Reads the modules' files.
  CallingContexts(const journal::Code& code, const journal::OpenMapped& open_mapped);

  /// The context of each site.
  const std::vector<std::uint32_t>& of_sites() const { return of_sites_; }
  /// Outermost first, as a reader of the archive would find them.
  std::vector<model::Site> frames_of(std::uint32_t context) const;
  /// Their functions become regions, from `first_region` on.
  void write(DefinitionWriter& out, std::uint32_t first_region) const;

 private:
  enum class Kind : std::uint8_t { ordinary, inlined, python, binding, cut };

  /// Its names are numbers in `names_`.
  struct Frame {
    Kind kind = Kind::ordinary;
    std::uint32_t function = 0;
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t module = 0;
    std::uint64_t offset = 0;
    /// This and the next are set only for a frame without a line: see site_property.
    std::uint32_t build_id = 0;
    std::uint32_t searched = 0;

    friend auto operator<=>(const Frame&, const Frame&) = default;
  };

  struct Context {
    std::uint32_t parent = journal::no_number;
    std::uint32_t frame = 0;

    friend auto operator<=>(const Context&, const Context&) = default;
  };

  /// For each module and offset, its frames from the outermost inwards.
  using Lookup = std::map<std::pair<std::uint32_t, std::uint64_t>, std::vector<Frame>>;

  Lookup look_up(const journal::Code& code, const journal::OpenMapped& open_mapped);
  void look_up_in(const journal::Module& module, const journal::OpenMapped& open_mapped,
                  Lookup::iterator begin, Lookup::iterator end);
  std::vector<Frame> path_of(const journal::Site& site, const journal::Code& code,
                             const Lookup& lookup);
  std::size_t count_bindings(const std::vector<Frame>& path, const std::string& function) const;
  std::uint32_t context_of(const std::vector<Frame>& path, bool is_sampled);
  std::string region_name(const Frame& frame) const;

  Numbering<std::string> names_;
  Numbering<Frame> frames_;
  /// For each source line, the one offset that stands for all its copies in outer and sampled
  /// frames.
  std::map<Frame, std::uint64_t> offsets_of_lines_;
  Numbering<Context> contexts_;
  /// The outer frames of the last path, from the outermost inwards, with their contexts.
  std::vector<std::pair<Frame, std::uint32_t>> last_callers_;
  std::vector<std::uint32_t> of_sites_;
  /// For site_property::call, by context.
  std::map<std::uint32_t, std::string> calls_from_bare_code_;
};

}  // namespace landfall::formats::otf2::write
