// Every round opens with one all-to-all of small slots, whatever it is for. So a process that has
// failed or finished can always join the next round, and say so there.
#include "shards/mpi/job.hpp"

#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "model/progress.hpp"
#include "shards/mpi/point_to_point.hpp"

namespace landfall::shards::mpi {
namespace {

using Clock = std::chrono::steady_clock;
using model::ShardId;
using namespace std::chrono_literals;

enum class State : std::uint64_t { working, done, failed, cancelled };

/// The start of a slot. The bytes follow it if they fit, and otherwise travel by themselves.
struct Header {
  State state;
  std::uint64_t size;
};

constexpr int bytes_tag = 1;
constexpr int failure_tag = 2;
/// MPI counts in ints.
constexpr std::size_t longest_message = std::size_t{1} << 30;
/// A wait that lasts longer is for another process's work, not for the network.
constexpr auto longest_spin = 1ms;
constexpr auto nap = 100us;
constexpr auto between_looks_for_failure = 20ms;

/// On UCX, MPICH before 4.2 stops answering once it has closed its own connections, so a process
/// that begins to close later hangs. A pause without progress lets all begin before any can end.
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
constexpr bool finalize_needs_a_pause = true;
#else
constexpr bool finalize_needs_a_pause = false;
#endif
constexpr auto pause_before_finalize = 500ms;

/// How long a process is without messages before it first asks whether a sweep has ended.
constexpr auto first_idle_before_counting = 50us;

/// Large enough for a vote or a few counts, while a round's slots stay small in sum.
std::size_t slot_size(std::size_t processes) {
  constexpr std::size_t in_sum = 16 << 10;
  return std::clamp<std::size_t>(in_sum / processes, 2 * sizeof(Header), 256);
}

class MpiJob final : public Job {
 public:
  MpiJob(int rank, int size)
      : Job(ShardId(static_cast<std::size_t>(rank)), static_cast<std::size_t>(size)),
        slot_(slot_size(shards)),
        sent_slots_(slot_ * shards),
        received_slots_(slot_ * shards),
        point_to_point_(shards) {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &on_this_host_);
    MPI_Comm_free(&host);
    MPI_Comm_dup(MPI_COMM_WORLD, &alarms_);
    if (!is_first()) {
      join_alarm();
    }
  }

  ~MpiJob() override {
    MPI_Comm_free(&alarms_);
    if (finalize_needs_a_pause && static_cast<std::size_t>(on_this_host_) < shards) {
      std::this_thread::sleep_for(pause_before_finalize);
    }
    MPI_Finalize();
  }

  PerShard<Bytes> all_to_all(PerShard<Bytes> outgoing) override {
    PerShard<Bytes> incoming = round([&](ShardId to) -> const Bytes& { return outgoing[to]; });
    incoming[own] = std::move(outgoing[own]);
    return incoming;
  }

  PerShard<Bytes> all_gather(Bytes bytes) override {
    PerShard<Bytes> incoming = round([&](ShardId) -> const Bytes& { return bytes; });
    incoming[own] = std::move(bytes);
    return incoming;
  }

  void post(ShardId to, Bytes message) override {
    const std::lock_guard lock(mutex_);
    point_to_point_.post(to, std::move(message));
  }

  /// Detects the end of a sweep by Mattern's four-counter method. An idle process joins a round
  /// with its counts, and goes on taking messages. If two rounds in a row have the same sums, and
  /// as many messages were taken as posted, none was under way between them.
  std::optional<Bytes> await_message() override {
    const std::lock_guard lock(mutex_);
    for (const Clock::time_point start = Clock::now();;) {
      if (std::optional<Bytes> message = point_to_point_.take()) {
        return message;
      }
      const Clock::duration idle = Clock::now() - start;
      const bool may_have_ended = counted_ && counted_->posted == counted_->taken;
      if (requests_.empty() && (may_have_ended || idle >= idle_before_counting_)) {
        const Bytes counts = pack(point_to_point_.counts());
        start_swap(State::working, [&](ShardId) -> const Bytes& { return counts; });
        sent_counts_ = point_to_point_.counts();
      }
      if (!requests_.empty() && are_requests_done() && has_sweep_ended()) {
        return std::nullopt;
      }
      pause_after(idle);
    }
  }

  std::size_t processes_on_this_host() const override {
    return static_cast<std::size_t>(on_this_host_);
  }

  void notice_failure() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock.owns_lock() && Clock::now() >= next_look_) {
      next_look_ = Clock::now() + between_looks_for_failure;
      if (look_for_failure()) {
        throw model::Cancelled();
      }
    }
  }

  Duty finish(Outcome outcome) override {
    const std::lock_guard lock(mutex_);
    if (in_round_) {
      return Duty::tell_and_abort;
    }
    if (!requests_.empty()) {
      end_swap();  // A count of messages was under way.
    }
    if (!has_ended_) {
      const State state = outcome == Outcome::done     ? State::done
                          : outcome == Outcome::failed ? State::failed
                                                       : State::cancelled;
      if (state == State::failed) {
        raise_alarm();
      }
      const Bytes nothing;
      start_swap(state, [&](ShardId) -> const Bytes& { return nothing; });
      end_swap();
    }
    end_alarm();
    point_to_point_.close();
    return own == first_to_blame() ? Duty::tell_failure : Duty::none;
  }

  [[noreturn]] void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  bool is_first() const { return own.index() == 0; }
  model::IdRange<ShardId> all() const { return {ShardId(0), ShardId(shards)}; }
  bool fits_in_slot(std::size_t size) const { return size <= slot_ - sizeof(Header); }
  const char* slot_from(ShardId from) const { return &received_slots_[from.index() * slot_]; }

  Header header_from(ShardId from) const {
    Header header{};
    std::memcpy(&header, slot_from(from), sizeof header);
    return header;
  }

  /// Leaves this shard's own entry empty.
  template <class BytesFor>
  PerShard<Bytes> round(BytesFor bytes_for) {
    const std::lock_guard lock(mutex_);
    if (!has_ended_) {
      start_swap(State::working, bytes_for);
      end_swap();
    }
    stop_if_ended();

    in_round_ = true;
    PerShard<Bytes> incoming(shards);
    for (const ShardId from : all()) {
      if (const std::size_t size = header_from(from).size; fits_in_slot(size)) {
        incoming[from].assign(slot_from(from) + sizeof(Header), size);
      } else {
        incoming[from].resize(size);
        transfer(MPI_Irecv, incoming[from].data(), size, from);
      }
    }
    // Each starts with its neighbour, so that not all send to the first at once.
    for (std::size_t distance = 1; distance < shards; ++distance) {
      const ShardId to((own.index() + distance) % shards);
      if (const Bytes& bytes = bytes_for(to); !fits_in_slot(bytes.size())) {
        transfer(MPI_Isend, bytes.data(), bytes.size(), to);
      }
    }
    wait_for_requests();
    in_round_ = false;
    return incoming;
  }

  void stop_if_ended() const {
    if (has_ended_ && own == first_to_blame()) {
      throw OutOfStep();
    }
    if (has_ended_) {
      throw model::Cancelled();
    }
  }

  /// After a round of counts.
  bool has_sweep_ended() {
    end_swap();
    stop_if_ended();
    ++usage.rounds;
    ++usage.sweep_rounds;
    MessageCounts sum = sent_counts_;
    for (const ShardId from : all()) {
      if (from != own) {
        const auto counts =
            unpack<MessageCounts>({slot_from(from) + sizeof(Header), sizeof(MessageCounts)});
        sum = {sum.posted + counts.posted, sum.taken + counts.taken};
      }
    }
    if (sum.posted == sum.taken && counted_ == sum) {
      counted_.reset();
      idle_before_counting_ = first_idle_before_counting;
      point_to_point_.end_sweep();
      return true;
    }
    // The idle time before the next count doubles, so the rounds stay few however long the sweep
    // is.
    idle_before_counting_ *= counted_ || sum.posted != sum.taken ? 2 : 1;
    counted_ = sum;
    return false;
  }

  template <class BytesFor>
  void start_swap(State state, BytesFor bytes_for) {
    for (const ShardId to : all()) {
      const std::string_view bytes = to == own ? std::string_view() : bytes_for(to);
      const Header header{state, bytes.size()};
      char* slot = &sent_slots_[to.index() * slot_];
      std::memcpy(slot, &header, sizeof header);
      if (fits_in_slot(bytes.size())) {
        bytes.copy(slot + sizeof header, bytes.size());
      }
    }
    const int size = static_cast<int>(slot_);
    MPI_Ialltoall(sent_slots_.data(), size, MPI_BYTE, received_slots_.data(), size, MPI_BYTE,
                  MPI_COMM_WORLD, &requests_.emplace_back());
  }

  void end_swap() {
    wait_for_requests();
    for (const ShardId from : all()) {
      has_ended_ = has_ended_ || header_from(from).state != State::working;
    }
  }

  template <class Post, class Byte>
  void transfer(Post post, Byte* bytes, std::size_t size, ShardId peer) {
    for (std::size_t at = 0; at < size; at += longest_message) {
      post(bytes + at, static_cast<int>(std::min(size - at, longest_message)), MPI_BYTE,
           static_cast<int>(peer.index()), bytes_tag, MPI_COMM_WORLD, &requests_.emplace_back());
    }
  }

  bool are_requests_done() {
    int done = 0;
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }

  /// MPI's own waits spin, and would starve the processes that share a CPU with this one.
  void pause_after(Clock::duration waited) {
    if (waited < longest_spin) {
      std::this_thread::yield();
    } else {
      look_for_failure();
      std::this_thread::sleep_for(nap);
    }
  }

  void wait_for_requests() {
    for (const Clock::time_point start = Clock::now(); !are_requests_done();) {
      pause_after(Clock::now() - start);
    }
    requests_.clear();
  }

  /// After the last round: the first process that failed, or else the first that expected more
  /// rounds. Invalid if all were done.
  ShardId first_to_blame() const {
    for (const State state : {State::failed, State::working}) {
      for (const ShardId shard : all()) {
        if (header_from(shard).state == state) {
          return shard;
        }
      }
    }
    return {};
  }

  // A process that is busy between two rounds learns of a failure by the alarm. The one that fails
  // tells the first process, which then starts a broadcast that all others posted at their start.

  void join_alarm() {
    if (!has_joined_alarm_) {
      has_joined_alarm_ = true;
      MPI_Ibcast(&alarm_byte_, 1, MPI_BYTE, 0, alarms_, &alarm_);
    }
  }

  void raise_alarm() {
    if (is_first()) {
      join_alarm();
    } else {
      MPI_Isend(nullptr, 0, MPI_BYTE, 0, failure_tag, alarms_, &report_);
    }
  }

  bool look_for_failure() {
    int found = 0;
    if (!is_first()) {
      MPI_Test(&alarm_, &found, MPI_STATUS_IGNORE);
    } else if (MPI_Iprobe(MPI_ANY_SOURCE, failure_tag, alarms_, &found, MPI_STATUS_IGNORE);
               found != 0) {
      join_alarm();
    }
    return found != 0;
  }

  /// Leaves no message unreceived and no request open.
  void end_alarm() {
    for (const ShardId from : all()) {
      if (is_first() && from != own && header_from(from).state == State::failed) {
        MPI_Irecv(nullptr, 0, MPI_BYTE, static_cast<int>(from.index()), failure_tag, alarms_,
                  &requests_.emplace_back());
      }
    }
    join_alarm();
    requests_.push_back(std::exchange(alarm_, MPI_REQUEST_NULL));
    requests_.push_back(std::exchange(report_, MPI_REQUEST_NULL));
    wait_for_requests();
  }

  const std::size_t slot_;
  std::vector<char> sent_slots_;
  std::vector<char> received_slots_;  ///< After the last round, they say how each process ended.
  std::vector<MPI_Request> requests_;
  int on_this_host_ = 1;
  bool in_round_ = false;
  bool has_ended_ = false;

  PointToPoint point_to_point_;
  MessageCounts sent_counts_;             ///< This process's, in the round that is under way.
  std::optional<MessageCounts> counted_;  ///< The sum in this sweep's last round.
  Clock::duration idle_before_counting_ = first_idle_before_counting;

  std::mutex mutex_;  ///< Held for every call of MPI.
  Clock::time_point next_look_;
  MPI_Comm alarms_ = MPI_COMM_NULL;
  MPI_Request alarm_ = MPI_REQUEST_NULL;
  MPI_Request report_ = MPI_REQUEST_NULL;
  char alarm_byte_ = 0;
  bool has_joined_alarm_ = false;
};

}  // namespace

extern "C" Job* landfall_start_mpi_job() {
  // The waits here yield by themselves. Open MPI would also yield between a message's arrival and
  // the probe that finds it.
  setenv("OMPI_MCA_mpi_yield_when_idle", "0", 1);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) {
    MPI_Finalize();
    throw std::runtime_error("--parallel needs an MPI that has MPI_THREAD_SERIALIZED");
  }
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return new MpiJob(rank, size);
}

}  // namespace landfall::shards::mpi
