// The program's functions as the bars of a flame chart: which are running in each MPI call, in
// each sample, and throughout the time between two calls. It grows with the code, not with the run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/code/profile.hpp"
#include "model/progress.hpp"
#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::scene {

using CodeId = model::Id<struct CodeTag>;
using FunctionId = model::Id<struct FunctionTag>;

/// A function, as one chain of callers reaches it. Where a function is only ever seen calling one
/// other, the two take the same time, and are one node.
struct CodeNode {
  CodeId parent;
  std::size_t level = 0;
  std::vector<FunctionId> functions;  ///< Outermost first.
  FunctionId main;                    ///< The one that gives the bar its colour and short label.
};

/// Which call paths and sampled stacks occur in the run, and how much time each has.
struct CodeUse {
  /// All the time between two calls with the same paths.
  struct Stretch {
    model::PathId callers;
    model::Duration time{};
    model::Duration in_next_call{};
    analysis::Profile profile;
    std::size_t samples = 0;
  };
  using Stretches = std::unordered_map<std::uint64_t, Stretch>;

  Stretches stretches;  ///< By the paths of both ends.
  std::set<analysis::Profile::State> sampled;
};

/// Collective. Throws model::Cancelled when `progress` asks it to stop.
CodeUse find_code_use(const model::Trace& trace, const model::Progress& progress,
                      const shards::Exchange& exchange);

/// An invalid CodeId, as argument or result, means that no function is known to be running.
class CodeTree {
 public:
  /// It refers to both.
  CodeTree(const model::Trace& trace, const CodeUse& use);

  const CodeNode& operator[](CodeId id) const { return nodes_[id]; }
  /// The innermost node of a call's path.
  CodeId of_call(model::PathId path) const { return path.valid() ? of_paths_[path] : CodeId(); }
  /// The node of the function that a sample is charged to or, below it, of the library call, sleep
  /// or wait that it was in.
  CodeId of_sample(const model::Sample& sample) const;
  /// The functions that run throughout the gap between two consecutive calls with these paths.
  /// Invalid if none is known.
  model::PathId callers_between(model::PathId from, model::PathId to) const;
  /// The function with the most samples in all gaps between these paths, on all ranks, and its
  /// share of them. Invalid where there are too few samples.
  std::pair<FunctionId, double> usual_between(model::PathId from, model::PathId to) const;
  /// `node` or its ancestor at `level`. Invalid if `node` is not that deep.
  CodeId ancestor(CodeId node, std::size_t level) const;

  FunctionId function_of(model::SiteId site) const { return of_sites_[site]; }
  /// The function that the sample is charged to or, if the thread was not working, its activity.
  FunctionId function_of(const model::Sample& sample) const {
    return function_of({sample.activity, sample.frame});
  }
  /// Whether it stands for sleep, or for a wait for other threads.
  static bool is_rest(FunctionId function) {
    const auto activity = static_cast<model::Sample::Activity>(function.index());
    return function.index() < model::Sample::activities &&
           (activity == model::Sample::Activity::asleep ||
            activity == model::Sample::Activity::idle);
  }
  /// "PCG::solve", "(asleep)"
  const std::string& name_of(FunctionId function) const { return names_[function]; }
  /// "in PCG::solve", "asleep"
  std::string phrase_of(FunctionId function) const;
  /// "fvMatrix::solve › PCG::solve"
  std::string name_of(CodeId node) const;

  /// How many levels hold nearly all of the time. Zero where there is nothing to draw.
  std::size_t levels() const { return levels_; }

 private:
  void name_functions();
  /// The path that a sample's bars stand for, and the function of one more bar, if it has one.
  std::pair<model::PathId, FunctionId> bars_of(analysis::Profile::State state) const;
  FunctionId function_of(analysis::Profile::State state) const;
  void build_nodes();
  void count_levels(const model::Trace& trace);

  const model::Definitions& definitions_;
  model::Column<FunctionId, std::string> names_;  ///< Those of the activities come first.
  model::Column<model::SiteId, FunctionId> of_sites_;
  const CodeUse::Stretches& stretches_;
  model::Column<CodeId, CodeNode> nodes_;
  model::Column<model::PathId, CodeId> of_paths_;
  std::map<analysis::Profile::State, CodeId> of_samples_;
  std::size_t levels_ = 0;
};

}  // namespace landfall::scene
