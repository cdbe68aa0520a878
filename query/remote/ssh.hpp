// The user's own ssh, running `landfall serve` on a host. No path or other text of a request is in
// its command line.
#pragma once

#include <sys/types.h>

#include <string>

namespace landfall::query::remote {

/// Its prompts go to the terminal, as they would without Landfall.
class Ssh {
 public:
  explicit Ssh(const std::string& host);
  Ssh(const Ssh&) = delete;
  ~Ssh();

  /// Gives it a moment to end by itself, and otherwise ends it. Returns its exit status, or -1.
  int end();

  int input = -1;  ///< Its standard input; `output` and `errors` likewise.
  int output = -1;
  int errors = -1;

 private:
  pid_t process_ = 0;
};

/// Why `landfall serve` did not start, by ssh's exit status and its last line on stderr.
std::string explain_failed_start(const std::string& host, int status,
                                 const std::string& last_error);

}  // namespace landfall::query::remote
