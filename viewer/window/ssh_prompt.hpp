// Lets ssh ask for a password, a second factor or trust in a host key in a dialog. The window may
// have no terminal, or one that nobody looks at.
#pragma once

#include <QString>

namespace landfall::viewer {

/// From now on, an ssh that this program starts asks by starting this program once more, unless
/// the user has named another in SSH_ASKPASS.
void offer_dialogs_to_ssh();

/// Whether this is such a second start.
bool is_started_by_ssh();

/// Prints the user's answer, and returns the exit status that ssh expects.
int answer_ssh(const QString& prompt);

}  // namespace landfall::viewer
