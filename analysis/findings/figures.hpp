// What each detector measures beyond a finding's time, ranks and call sites. Each folder defines
// the figures of its own detectors, and report/findings/ puts them into words. They refer to no
// event, so they mean the same on every shard.
#pragma once

#include <variant>

#include "analysis/findings/collectives/figures.hpp"
#include "analysis/findings/completion/figures.hpp"
#include "analysis/findings/costs/figures.hpp"
#include "analysis/findings/cpus/figures.hpp"
#include "analysis/findings/deadlock/figures.hpp"
#include "analysis/findings/errors/figures.hpp"
#include "analysis/findings/files/figures.hpp"
#include "analysis/findings/network/figures.hpp"
#include "analysis/findings/progress/figures.hpp"
#include "analysis/findings/sampled/figures.hpp"
#include "analysis/findings/waiting/figures.hpp"

namespace landfall::analysis::findings {

using Figures =
    std::variant<HiddenCompletion, BatchedArrival, HeldCompletion, ConnectionSetup, StalledProgress,
                 StalledOperation, SlowCollective, Oversubscription, Waiting, SendChain, FixedOrder,
                 LoadImbalance, Deadlock, UnfinishedWait, FalseTest, UnusedOverlap, SharedCpu,
                 UnsafeExchange, OpenAtFinalize, SmallOperations, MessageBacklog, SlowerThanSimilar,
                 CostlyCall, LoneProcesses, CommunicationBound, Funnel, TokenChain, SlowLink,
                 ScatteredPlacement, Slowdown, IdleCores, UnevenTasks, BindingCost, FileIo>;

}  // namespace landfall::analysis::findings
