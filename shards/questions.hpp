// Questions to ranks, wherever their events are.
#pragma once

#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "model/trace.hpp"
#include "shards/exchange.hpp"

namespace landfall::shards {

template <class Question>
using Addressed = std::pair<model::Rank, Question>;

/// The answers to `questions`, in their order. Each comes from `answer(Rank, const Question&)` on
/// the shard of the rank that is asked. Collective. Questions travel in batches, so a rank that all
/// others ask costs its shard no more memory than any other.
template <class Question, class Answerer>
auto ask(const Exchange& exchange, const model::Trace& trace,
         const std::vector<Addressed<Question>>& questions, Answerer answer) {
  using Answer = std::invoke_result_t<Answerer, model::Rank, const Question&>;
  std::vector<Answer> answers(questions.size());
  PerShard<std::vector<std::size_t>> positions(exchange.size());
  for (std::size_t at = 0; at < questions.size(); ++at) {
    const auto& [rank, question] = questions[at];
    if (trace.is_local(rank)) {
      answers[at] = answer(rank, question);
    } else {
      positions[trace.shard_of(rank)].push_back(at);
    }
  }

  PerShard<std::size_t> asked(exchange.size());
  PerShard<std::size_t> answered(exchange.size());
  while (true) {
    PerShard<Bytes> batches(exchange.size());
    bool asking = false;
    for (const model::ShardId to : exchange.shards()) {
      while (asked[to] < positions[to].size() && batches[to].size() < exchange.bytes_per_round()) {
        Packer{batches[to]}(questions[positions[to][asked[to]++]]);
        asking = true;
      }
    }
    batches = exchange.swap_and_vote(std::move(batches), asking);
    if (!asking) {
      return answers;
    }
    for (Bytes& batch : batches) {
      Bytes replies;
      for (Unpacker<> unpacker(batch); !unpacker.done();) {
        const auto [rank, question] = unpacker.next<Addressed<Question>>();
        Packer{replies}(answer(rank, question));
      }
      batch = std::move(replies);
    }
    batches = exchange.swap_and_vote(std::move(batches), asking);
    for (const model::ShardId from : exchange.shards()) {
      for (Unpacker<> unpacker(batches[from]); answered[from] < asked[from];) {
        answers[positions[from][answered[from]++]] = unpacker.next<Answer>();
      }
    }
  }
}

/// As `ask`, for notes that need no answer: calls `take(Rank, const Note&)` on the shard of each
/// note's rank. Collective.
template <class Note, class Take>
void tell(const Exchange& exchange, const model::Trace& trace,
          const std::vector<Addressed<Note>>& notes, Take take) {
  ask(exchange, trace, notes, [&take](model::Rank rank, const Note& note) {
    take(rank, note);
    return std::monostate();
  });
}

/// What `compute()` gives on the shard of `rank`, on every shard. Collective: all name one rank.
template <class Compute>
auto from_rank(const Exchange& exchange, const model::Trace& trace, model::Rank rank,
               Compute compute) {
  using Result = std::invoke_result_t<Compute>;
  return exchange.broadcast(trace.is_local(rank) ? compute() : Result{}, trace.shard_of(rank));
}

/// Completes a column of which each shard has filled in the entries of its own ranks. Collective.
template <class T>
void share_by_rank(const Exchange& exchange, const model::Trace& trace,
                   model::Column<model::Rank, T>& column) {
  if (exchange.is_alone()) {
    return;
  }
  std::vector<std::pair<model::Rank, T>> own;
  for (const model::Rank rank : trace.local_ranks()) {
    own.emplace_back(rank, std::move(column[rank]));
  }
  for (auto& of_shard : exchange.all_gather(std::move(own))) {
    for (auto& [rank, value] : of_shard) {
      column[rank] = std::move(value);
    }
  }
}

}  // namespace landfall::shards
