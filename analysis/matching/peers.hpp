// Lets a pass over the shard's ranks ask other ranks for what the dependencies do not carry.
//
// A local rank answers at once, so a single shard copies nothing. A question to another shard is
// noted and gets no answer yet. When all ranks are done the shards exchange what was noted, and the
// pass runs again on each rank that lacked an answer.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "analysis/parallel.hpp"
#include "shards/questions.hpp"

namespace landfall::analysis {

/// The other ranks, as one rank's pass sees them. A Question needs `operator<=>`.
template <class Question, class Answer>
class Peers {
 public:
  using Answerer = std::function<Answer(model::Rank, const Question&)>;
  using Addressed = shards::Addressed<Question>;

  Peers(const model::Trace& trace, const Answerer& answer) : trace_(&trace), answer_(&answer) {}

  /// Empty if the answer is still to come. The pass should then go on to its other questions; its
  /// result will be dropped.
  std::optional<Answer> ask(model::Rank rank, const Question& question) {
    if (trace_->is_local(rank)) {
      return (*answer_)(rank, question);
    }
    const Addressed wanted(rank, question);
    const auto found = std::partition_point(answered_.begin(), answered_.end(),
                                            [&](const auto& row) { return row.first < wanted; });
    if (found != answered_.end() && found->first == wanted) {
      return found->second;
    }
    open_.push_back(wanted);
    return std::nullopt;
  }

  bool lacks_answers() const { return !open_.empty(); }

  /// Fetches the answers to the open questions of all `askers`. Collective.
  static void fetch(const shards::Exchange& exchange, const model::Trace& trace,
                    const Answerer& answer, std::span<Peers* const> askers) {
    std::vector<Addressed> questions;
    std::vector<std::size_t> ends;
    for (Peers* asker : askers) {
      std::vector<Addressed> open = std::exchange(asker->open_, {});
      std::sort(open.begin(), open.end());
      questions.insert(questions.end(), open.begin(), std::unique(open.begin(), open.end()));
      ends.push_back(questions.size());
    }
    std::vector<Answer> answers = shards::ask(exchange, trace, questions, answer);
    for (std::size_t index = 0, at = 0; index < askers.size(); ++index) {
      auto& answered = askers[index]->answered_;
      const auto known = static_cast<std::ptrdiff_t>(answered.size());
      answered.reserve(answered.size() + ends[index] - at);
      for (; at < ends[index]; ++at) {
        answered.emplace_back(std::move(questions[at]), std::move(answers[at]));
      }
      std::inplace_merge(answered.begin(), answered.begin() + known, answered.end(),
                         [](const auto& a, const auto& b) { return a.first < b.first; });
    }
  }

 private:
  const model::Trace* trace_;
  const Answerer* answer_;
  std::vector<std::pair<Addressed, Answer>> answered_;  ///< In order.
  std::vector<Addressed> open_;
};

/// The result of `pass(Rank, Peers<Question, Answer>&)` for each local rank. `answer(Rank, const
/// Question&)` runs on the shard of the rank that is asked. Both run on several threads at once,
/// and may change nothing. Collective.
template <class Question, class Answerer, class Pass>
auto for_each_rank_asking(const model::Trace& trace, const shards::Exchange& exchange,
                          const model::Progress& progress, std::string_view stage, Answerer answer,
                          Pass pass) {
  using Asker = Peers<Question, std::invoke_result_t<Answerer, model::Rank, const Question&>>;
  using Result = std::invoke_result_t<Pass, model::Rank, Asker&>;
  const typename Asker::Answerer answerer = answer;
  model::Column<model::Rank, Asker> askers(trace.ranks.size(), Asker(trace, answerer));
  model::Column<model::Rank, Result> results(trace.ranks.size());
  for (std::vector<model::Rank> ranks = trace.local_ranks();;) {
    for_each_rank(ranks, progress, stage, [&](model::Rank rank) {
      Result result = pass(rank, askers[rank]);
      if (!askers[rank].lacks_answers()) {
        results[rank] = std::move(result);
        askers[rank] = Asker(trace, answerer);
      }
    });
    std::erase_if(ranks, [&](model::Rank rank) { return !askers[rank].lacks_answers(); });
    if (!exchange.any(!ranks.empty())) {
      return results;
    }
    std::vector<Asker*> waiting;
    waiting.reserve(ranks.size());
    for (const model::Rank rank : ranks) {
      waiting.push_back(&askers[rank]);
    }
    Asker::fetch(exchange, trace, answerer, waiting);
  }
}

}  // namespace landfall::analysis
