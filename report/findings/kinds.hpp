// The words for each kind of figures. Only report/findings/ uses this.
#pragma once

#include "analysis/matching/transport.hpp"
#include "report/findings/finding_text.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {

using analysis::findings::Finding;

FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::HiddenCompletion&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::BatchedArrival&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::HeldCompletion&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::ConnectionSetup&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::StalledProgress&);
FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::StalledOperation&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::SlowCollective&);
FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::Oversubscription&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::Waiting&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::SendChain&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::FixedOrder&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::LoadImbalance&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::Deadlock&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::UnfinishedWait&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::FalseTest&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::UnusedOverlap&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::SharedCpu&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::UnsafeExchange&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::OpenAtFinalize&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::SmallOperations&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::MessageBacklog&);
FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::SlowerThanSimilar&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::CostlyCall&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::LoneProcesses&);
FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::CommunicationBound&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::Funnel&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::TokenChain&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::SlowLink&);
FindingText phrase(const model::Trace&, const Finding&,
                   const analysis::findings::ScatteredPlacement&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::Slowdown&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::IdleCores&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::UnevenTasks&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::BindingCost&);
FindingText phrase(const model::Trace&, const Finding&, const analysis::findings::FileIo&);

/// "n005", "n004, n005 and n006", "n004, n005, n006 and 9 more"
std::string format_hosts(const model::Trace& trace, std::span<const model::HostId> hosts);
/// The function that made the call, or else the call: "collect_probes", "MPI_Recv".
std::string code_around(const model::Trace& trace, analysis::CallSite site);
/// "MPI_Recv at probes.c:31", with its function where the description lacks it.
std::string call_in_function(const model::Trace& trace, analysis::CallSite site);
/// "btl_vader_eager_limit is 4096, with the header"
std::string describe(const analysis::Transport::Limit& limit);
/// How to have the library choose another algorithm for the collective `function`.
std::string advice_on_algorithm(const model::Trace& trace, const std::string& function,
                                bool several_hosts, bool between_groups);

}  // namespace landfall::report
