#include "tests/reader/support/workload.hpp"

#include <numeric>
#include <random>

#include "formats/otf2/names.hpp"

namespace landfall::archives {
namespace {

namespace attribute = formats::otf2::attribute;

/// All ranks keep to one schedule of slots, a call to a slot, and vary only within them.
constexpr std::uint64_t slot = 2000;
constexpr std::uint64_t computing_slots = 50;

struct Shared {
  const ArchiveOptions& options;
  const Workload& workload;
  std::vector<OTF2_CommRef> communicators;
  std::vector<OTF2_CallingContextRef> sites;
};

class RankWriter {
 public:
  RankWriter(const Shared& shared, ThreadWriter& thread, int rank)
      : shared_(shared),
        thread_(thread),
        rank_(rank),
        left_((rank + shared.options.ranks - 1) % shared.options.ranks),
        right_((rank + 1) % shared.options.ranks),
        random_(static_cast<unsigned>(rank) + 1) {}

  void run() {
    enter("MPI_Init", 0).leave(end_of_slot());
    for (int round = 0; round < shared_.workload.rounds; ++round) {
      now_ += computing_slots * slot;
      shared_.workload.blocking ? blocking_round() : overlapped_round();
    }
    enter("MPI_Finalize", 1).leave(end_of_slot());
    thread_.close();
  }

 private:
  bool is_own() const { return !shared_.options.timing.empty(); }
  std::uint64_t jitter() { return random_() % (slot / 4); }
  std::uint64_t end_of_slot() { return (now_ += slot) - jitter(); }

  ThreadWriter& enter(std::string_view name, std::size_t site) {
    if (is_own()) {
      thread_.with(attribute::site, shared_.sites[site], OTF2_TYPE_CALLING_CONTEXT);
    }
    return thread_.enter(now_ + jitter(), name);
  }

  Envelope message(int peer, std::uint64_t number) const {
    const auto tags = static_cast<std::uint64_t>(shared_.workload.tags);
    return {.peer = peer,
            .tag = static_cast<int>(number % tags),
            .bytes = 1024U << (number % 4),
            .communicator = shared_.communicators[number % shared_.communicators.size()]};
  }

  void blocking_round() {
    for (int index = 0; index < shared_.workload.outstanding; ++index, ++messages_) {
      enter("MPI_Send", 2).send(message(right_, messages_)).leave(end_of_slot());
      enter("MPI_Recv", 3);
      const std::uint64_t end = end_of_slot();
      thread_.at(end).recv(message(left_, messages_)).leave(end);
    }
  }

  void overlapped_round() {
    const std::uint64_t first = messages_;
    messages_ += static_cast<std::uint64_t>(shared_.workload.outstanding);
    for (std::uint64_t number = first; number < messages_; ++number) {
      enter("MPI_Irecv", 2).irecv_request(2 * number).leave(end_of_slot());
    }
    const std::uint64_t first_send = now_;
    for (std::uint64_t number = first; number < messages_; ++number) {
      enter("MPI_Isend", 3).isend(message(right_, number), 2 * number + 1).leave(end_of_slot());
    }
    enter("MPI_Waitall", 4);
    const std::uint64_t reported = end_of_slot();
    for (std::uint64_t number = first; number < messages_; ++number) {
      // A send completes in its Isend, and its receive in the call after that.
      const std::uint64_t sent = first_send + (number - first) * slot + slot / 2;
      completed(reported, sent).isend_complete(2 * number + 1);
      completed(reported, sent + slot).irecv(message(left_, number), 2 * number);
    }
    thread_.leave(reported);

    enter("MPI_Sendrecv", 5).send(message(left_, 0));
    const std::uint64_t received = end_of_slot();
    thread_.at(received).recv(message(right_, 0)).leave(received);
    enter("MPI_Allreduce", 6)
        .collective({.kind = OTF2_COLLECTIVE_OP_ALLREDUCE,
                     .communicator = message(rank_, first).communicator,
                     .bytes = 8 * static_cast<std::uint64_t>(shared_.options.ranks)})
        .leave(end_of_slot());
  }

  ThreadWriter& completed(std::uint64_t reported, std::uint64_t time) {
    if (is_own() && shared_.options.timing != "reported") {
      thread_.with(attribute::completed_before, reported - time);
    }
    if (shared_.options.timing == "bounded") {
      thread_.with(attribute::completed_window, slot / 8);
    }
    return thread_.at(reported);
  }

  const Shared& shared_;
  ThreadWriter& thread_;
  int rank_;
  int left_;
  int right_;
  std::minstd_rand random_;
  std::uint64_t now_ = 1'000'000;
  std::uint64_t messages_ = 0;
};

}  // namespace

void add_workload(ArchiveWriter& archive, const Workload& workload) {
  const ArchiveOptions& options = archive.options();
  Shared shared{options, workload, {world}};
  std::vector<std::uint64_t> everyone(static_cast<std::size_t>(options.ranks));
  std::iota(everyone.begin(), everyone.end(), 0);
  for (int index = 1; index < workload.communicators; ++index) {
    shared.communicators.push_back(archive.communicator(archive.group(everyone)));
  }
  for (std::uint32_t line = 10; line <= 70; line += 10) {
    shared.sites.push_back(archive.site("exchange", "stencil.c", line));
  }
  for (int rank = 0; rank < options.ranks; ++rank) {
    RankWriter(shared, archive[rank], rank).run();
  }
}

std::filesystem::path write_workload(const std::filesystem::path& folder,
                                     const ArchiveOptions& options, const Workload& workload) {
  ArchiveWriter archive(folder, options);
  add_workload(archive, workload);
  return archive.finish();
}

}  // namespace landfall::archives
