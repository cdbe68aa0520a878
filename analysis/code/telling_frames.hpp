// Chooses the few frames by which a call path is named. A path can have dozens, and in a large
// program nearly all paths end in the same wrapper.
//
// First comes the innermost line of the user's own code, with the library function that it enters.
// Then come the frames that tell the path apart from the others that end in the same function. A
// function that calls MPI for three or more others is their wrapper, and is left out.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "model/definitions.hpp"

namespace landfall::analysis {

/// Making one reads all sites and paths, so keep it while naming many. Threads may share it.
class TellingFrames {
 public:
  explicit TellingFrames(const model::Definitions& definitions);

  const model::Definitions& definitions() const { return definitions_; }

  /// Up to three, outermost first. Empty only for a path without frames.
  std::vector<model::SiteId> of(model::PathId path) const;

 private:
  /// Equal for the sites that read alike: those of one function, unless their lines are known.
  using Label = std::uint32_t;

  /// A node in a trie of the paths, read from their innermost frames outwards. Its children are
  /// built when they are first needed.
  struct Ending {
    std::vector<model::PathId> outer;  ///< What is left of each path without those frames.
    std::map<Label, Ending> longer;
  };

  struct Frame {
    model::SiteId site;
    /// How many different frames stand here, among the paths whose inner frames are the same.
    std::size_t rivals = 1;
  };

  Ending& divided(Ending& ending) const;
  std::vector<Frame> frames_from_inside(model::PathId path) const;

  const model::Definitions& definitions_;
  model::Column<model::SiteId, Label> labels_;
  mutable std::mutex mutex_;
  mutable Ending all_;
};

/// Whether the frame is only glue between two others, such as a binding, the OpenMP runtime or
/// std::function.
bool is_glue(const model::Site& site);
/// Whether a reader learns something from the frame: it has a name or a line, and is not glue.
bool is_readable(const model::Site& site);

/// The innermost frame with a source line of the user's own, Python's before any other. Invalid if
/// there is none.
model::SiteId users_frame(const model::Definitions& definitions, model::PathId path);

}  // namespace landfall::analysis
