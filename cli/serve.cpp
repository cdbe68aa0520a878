#include "cli/serve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/exit_status.hpp"
#include "cli/values.hpp"
#include "query/remote/server.hpp"

namespace landfall::cli {

int serve() {
  if (isatty(STDIN_FILENO) != 0) {
    throw UsageError(
        "serve answers another Landfall, not a terminal: run `landfall view HOST:PATH` on your "
        "own machine. If that has started it, ssh must not give it a terminal");
  }
  std::signal(SIGPIPE, SIG_IGN);
  // Whatever a library prints must stay out of the replies.
  const int replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  query::remote::serve(STDIN_FILENO, replies);
  return exit_status::done;
}

}  // namespace landfall::cli
