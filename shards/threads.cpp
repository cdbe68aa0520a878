#include "shards/threads.hpp"

#include <barrier>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace landfall::shards {
namespace {

using model::ShardId;

/// Where the threads leave their bytes for each other.
struct Mailboxes {
  explicit Mailboxes(std::size_t count)
      : by_sender(count), barrier(static_cast<std::ptrdiff_t>(count)), messages(count) {}

  PerShard<PerShard<Bytes>> by_sender;  ///< Empty for a shard that has ended.
  std::barrier<> barrier;

  std::mutex mutex;  ///< For the members below.
  std::condition_variable changed;
  PerShard<std::vector<Bytes>> messages;
  std::size_t under_way = 0;
  std::size_t waiting = 0;
  std::size_t ended_sweeps = 0;
  bool has_lost_a_shard = false;
};

class ThreadBackend : public Backend {
 public:
  ThreadBackend(Mailboxes& mailboxes, ShardId own)
      : Backend(own, mailboxes.by_sender.size()), mailboxes_(mailboxes) {}
  ~ThreadBackend() override {
    mailboxes_.barrier.arrive_and_drop();
    const std::lock_guard lock(mailboxes_.mutex);
    mailboxes_.has_lost_a_shard = true;
    mailboxes_.changed.notify_all();
  }

  PerShard<Bytes> all_to_all(PerShard<Bytes> outgoing) override {
    mailboxes_.by_sender[own] = std::move(outgoing);
    mailboxes_.barrier.arrive_and_wait();
    PerShard<Bytes> incoming;
    for (PerShard<Bytes>& sent : mailboxes_.by_sender) {
      if (!sent.empty()) {
        incoming.push_back(std::move(sent[own]));
      }
    }
    mailboxes_.barrier.arrive_and_wait();
    mailboxes_.by_sender[own].clear();
    if (incoming.size() < shards) {
      throw OutOfStep();
    }
    return incoming;
  }

  PerShard<Bytes> all_gather(Bytes bytes) override {
    return all_to_all(PerShard<Bytes>(shards, bytes));
  }

  void post(ShardId to, Bytes message) override {
    const std::lock_guard lock(mailboxes_.mutex);
    mailboxes_.messages[to].push_back(std::move(message));
    ++mailboxes_.under_way;
    mailboxes_.changed.notify_all();
  }

  std::optional<Bytes> await_message() override {
    std::unique_lock lock(mailboxes_.mutex);
    std::vector<Bytes>& messages = mailboxes_.messages[own];
    const std::size_t sweep = mailboxes_.ended_sweeps;
    if (++mailboxes_.waiting == shards && mailboxes_.under_way == 0) {
      mailboxes_.waiting = 0;
      ++mailboxes_.ended_sweeps;
      mailboxes_.changed.notify_all();
    }
    mailboxes_.changed.wait(lock, [&] {
      return mailboxes_.ended_sweeps != sweep || !messages.empty() || mailboxes_.has_lost_a_shard;
    });
    if (mailboxes_.ended_sweeps != sweep) {
      ++usage.rounds;
      ++usage.sweep_rounds;
      return std::nullopt;
    }
    if (messages.empty()) {
      throw OutOfStep();
    }
    --mailboxes_.waiting;
    --mailboxes_.under_way;
    Bytes message = std::move(messages.back());
    messages.pop_back();
    return message;
  }

 private:
  Mailboxes& mailboxes_;
};

}  // namespace

void run_on_threads(std::size_t count, const std::function<void(const Exchange&)>& work) {
  Mailboxes mailboxes(count);
  std::exception_ptr failure;
  std::once_flag failed;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (const ShardId shard : mailboxes.by_sender.ids()) {
    threads.emplace_back([&, shard] {
      ThreadBackend backend(mailboxes, shard);
      try {
        work(Exchange(backend));
      } catch (...) {
        std::call_once(failed, [&] { failure = std::current_exception(); });
      }
    });
  }
  threads.clear();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace landfall::shards
