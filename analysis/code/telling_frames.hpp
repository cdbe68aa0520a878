// Chooses the few frames by which a call path is best known: those in the user's code, and those
// that tell it apart from the other paths that end in the same function.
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

  /// The paths that end in the same labels. It is divided further out when first needed.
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

/// Whether the frame is a language's or a runtime's means to call the next one.
bool is_plumbing(const model::Site& site);
/// Whether a reader learns something from the frame: it has a name or a line, and is no plumbing.
bool is_readable(const model::Site& site);

/// The innermost frame with a source line of the user's own, Python's before any other. Invalid if
/// there is none.
model::SiteId users_frame(const model::Definitions& definitions, model::PathId path);

}  // namespace landfall::analysis
