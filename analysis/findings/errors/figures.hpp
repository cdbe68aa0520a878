// The figures of unsafe_exchange and launch_error.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/code/call_site.hpp"

namespace landfall::analysis::findings {

/// Had the library not buffered their sends, these ranks would have hung.
struct UnsafeExchange {
  struct Member {
    model::Rank rank;
    CallSite site;
    std::optional<std::uint64_t> sends;  ///< The bytes, if it would have hung in a send.
  };

  std::vector<Member> cycle;  ///< Each waits for the next.
};

/// What was still open in MPI_Finalize.
struct OpenAtFinalize {
  bool are_messages = false;  ///< They were sent and never received; otherwise, requests.
  std::uint64_t count = 0;
  // One of them.
  model::Rank peer;
  std::int32_t tag = 0;
};

/// See model::Run::lone_processes.
struct LoneProcesses {};

}  // namespace landfall::analysis::findings
