// Parts of a `landfall` command line, for advice that a user pastes into a shell.
#pragma once

#include <string>

#include "model/selection.hpp"

namespace landfall::model {

/// `text` as one word, quoted only if it must be. The word is printable whatever bytes `text` has,
/// and a shell turns it back into exactly those.
std::string shell_word(const std::string& text);

/// The same for the path of a trace, which must not be taken for an option.
std::string trace_word(const std::string& path);

/// The options that make exactly this selection: "--begin 1500ms --end 2s --ranks 0-3,8".
std::string selection_options(const Selection& selection);

}  // namespace landfall::model
