// How much of a list is written. A program may have a million call paths, each of a thousand
// frames, so lists are limited both by their rows and by the frames that those spell out.
#pragma once

#include <cstddef>
#include <cstdint>

namespace landfall::report {

enum class Extent : std::uint8_t {
  bounded,  ///< The size does not grow with the number or the depth of the program's paths.
  all,
};

struct RowLimit {
  std::size_t rows = 0;
  std::size_t frames = 0;
};

/// Decides which rows of a list are written. Ask it about each in turn, the most important first.
class RowBudget {
 public:
  RowBudget(RowLimit limit, Extent extent) : limit_(limit), extent_(extent) {}

  /// Whether the next row is written. The first always is, and none after one that was not.
  bool admits(std::size_t frames = 0) {
    ++offered_.rows;
    offered_.frames += frames;
    const bool fits = extent_ == Extent::all || offered_.rows == 1 ||
                      (offered_.rows <= limit_.rows && offered_.frames <= limit_.frames);
    refused_ += fits ? 0 : 1;
    return fits;
  }

  std::size_t refused() const { return refused_; }

 private:
  RowLimit limit_;
  Extent extent_;
  RowLimit offered_;
  std::size_t refused_ = 0;
};

}  // namespace landfall::report
