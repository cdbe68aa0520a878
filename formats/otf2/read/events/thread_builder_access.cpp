// The handlers of ThreadBuilder for windows, files and neighbours.
#include "formats/otf2/read/events/thread_builder.hpp"

namespace landfall::formats::otf2 {

using namespace model;

Access ThreadBuilder::access(AccessKind kind, OTF2_RmaWinRef window, std::uint32_t target) {
  if (!calls_.in_call()) {
    return {};
  }
  const Peers peers = context_.communicators.seen_by(state_.rank, ContextKind::window, window);
  return {.kind = kind,
          .context = peers.communicator,
          .peer = peers[target],
          .begun_in = calls_.current().id};
}

CommunicatorId ThreadBuilder::file_of(OTF2_IoHandleRef handle) const {
  return calls_.in_call()
             ? context_.communicators.seen_by(state_.rank, ContextKind::file, handle).communicator
             : CommunicatorId();
}

FileId ThreadBuilder::posix_file_of(OTF2_IoHandleRef handle) const {
  return calls_.in_call() ? FileId() : catalog().files[handle];
}

void ThreadBuilder::begin_transfer(Access transfer, std::uint64_t out, std::uint64_t in,
                                   std::uint64_t id) {
  if (transfer.context.valid()) {
    transfer.bytes_out = known_size(out);
    transfer.bytes_in = known_size(in);
    calls_.used_by(state_.accesses.begin_transfer(id, transfer));
  }
}

void ThreadBuilder::rma_put(const Attributes& /*attributes*/, OTF2_RmaWinRef window,
                            std::uint32_t target, std::uint64_t bytes, std::uint64_t id) {
  begin_transfer(access(AccessKind::put, window, target), bytes, 0, id);
}

void ThreadBuilder::rma_get(const Attributes& /*attributes*/, OTF2_RmaWinRef window,
                            std::uint32_t target, std::uint64_t bytes, std::uint64_t id) {
  begin_transfer(access(AccessKind::get, window, target), 0, bytes, id);
}

void ThreadBuilder::rma_atomic(const Attributes& /*attributes*/, OTF2_RmaWinRef window,
                               std::uint32_t target, OTF2_RmaAtomicType /*type*/,
                               std::uint64_t sent, std::uint64_t received, std::uint64_t id) {
  begin_transfer(access(AccessKind::atomic, window, target), sent, received, id);
}

void ThreadBuilder::rma_complete(const Attributes& attributes, OTF2_RmaWinRef window,
                                 std::uint64_t id) {
  const bool is_local = attributes.get(Attribute::local) == local_completion::remote_follows;
  const CommunicatorId context = access(AccessKind::put, window, 0).context;
  if (const AccessId row = state_.accesses.transfer(context, id, !is_local); row.valid()) {
    Access& transfer = process_.accesses[row];
    (is_local ? transfer.released_in : transfer.ended_in) = calls_.current().id;
    calls_.used_by(row);
  }
}

void ThreadBuilder::rma_collective_end(const Attributes& /*attributes*/,
                                       OTF2_CollectiveOp operation, OTF2_RmaSyncLevel /*level*/,
                                       OTF2_RmaWinRef window, std::uint32_t /*root*/,
                                       std::uint64_t /*sent*/, std::uint64_t /*received*/) {
  const Access on = access(AccessKind::put, window, 0);
  // Landfall records a window's creation as a collective on its communicator, so that it shows even
  // if it hangs. This record would count it twice.
  const bool is_repeated =
      context_.archive.is_own() && operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE;
  if (on.context.valid() && !is_repeated) {
    process_.collectives.add(
        {.call = on.begun_in, .communicator = on.context, .shape = CollectiveShape::window});
  }
}

void ThreadBuilder::rma_group_sync(const Attributes& /*attributes*/, OTF2_RmaSyncLevel /*level*/,
                                   OTF2_RmaWinRef window, OTF2_GroupRef group) {
  Access epoch = access(AccessKind::access_epoch, window, 0);
  const EpochEdge edge =
      epoch.context.valid() ? calls_.current().region.epoch_edge : EpochEdge::none;
  if (edge == EpochEdge::none) {
    return;
  }
  if (edge == EpochEdge::opens_exposure || edge == EpochEdge::closes_exposure) {
    epoch.kind = AccessKind::exposure_epoch;
  }
  const bool opens = edge <= EpochEdge::opens_access;
  epoch.ended_in = opens ? CallId() : epoch.begun_in;
  for (const Rank peer : context_.communicators.members(group)) {
    epoch.peer = peer;
    calls_.used_by(opens ? state_.accesses.open_epoch(epoch) : state_.accesses.close_epoch(epoch));
  }
}

void ThreadBuilder::skip_epochs(const Attributes& attributes) {
  Access epoch;
  epoch.context = peers_in(attributes).communicator;
  epoch.kind = attributes.get(Attribute::operation) != 0 ? AccessKind::exposure_epoch
                                                         : AccessKind::access_epoch;
  for (const Rank peer : context_.communicators.members(attributes.get32(Attribute::peer))) {
    epoch.peer = peer;
    state_.accesses.skip_epochs(epoch, attributes.get(Attribute::count));
  }
}

void ThreadBuilder::rma_lock(const Attributes& attributes, OTF2_RmaWinRef window,
                             std::uint32_t target, std::uint64_t /*lock*/, OTF2_LockType type) {
  Access lock =
      access(type == OTF2_LOCK_EXCLUSIVE ? AccessKind::exclusive_lock : AccessKind::shared_lock,
             window, target);
  lock.unchecked = attributes.has(Attribute::no_check);
  if (lock.context.valid()) {
    calls_.used_by(state_.accesses.open_epoch(lock));
  }
}

void ThreadBuilder::rma_acquire_lock(const Attributes& attributes, OTF2_RmaWinRef window,
                                     std::uint32_t target, std::uint64_t lock, OTF2_LockType type) {
  if (!state_.accesses.is_open(access(AccessKind::shared_lock, window, target))) {
    rma_lock(attributes, window, target, lock, type);
  }
}

void ThreadBuilder::rma_release_lock(const Attributes& /*attributes*/, OTF2_RmaWinRef window,
                                     std::uint32_t target, std::uint64_t /*lock*/) {
  if (Access lock = access(AccessKind::shared_lock, window, target); lock.context.valid()) {
    lock.ended_in = lock.begun_in;
    calls_.used_by(state_.accesses.close_epoch(lock));
  }
}

/// Adds the collective for another tool's collective file call. Landfall's own archives record
/// those explicitly, as a parameter.
void ThreadBuilder::add_foreign_file_call(OTF2_IoHandleRef file) {
  const CommunicatorId context = file_of(file);
  if (context.valid() && !context_.archive.is_own() &&
      calls_.current().region.role == CallRole::collective_file) {
    process_.collectives.add(
        {.call = calls_.current().id, .communicator = context, .shape = CollectiveShape::file});
  }
}

void ThreadBuilder::io_create_handle(const Attributes& /*attributes*/, OTF2_IoHandleRef file,
                                     OTF2_IoAccessMode /*mode*/, OTF2_IoCreationFlag /*creation*/,
                                     OTF2_IoStatusFlag /*status*/) {
  file_calls_.note_file(posix_file_of(file));
  add_foreign_file_call(file);
}

void ThreadBuilder::io_destroy_handle(const Attributes& /*attributes*/, OTF2_IoHandleRef file) {
  file_calls_.note_file(posix_file_of(file));
  add_foreign_file_call(file);
}

void ThreadBuilder::io_begin(const Attributes& attributes, OTF2_IoHandleRef file,
                             OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags,
                             std::uint64_t bytes, std::uint64_t id) {
  const bool reads = mode == OTF2_IO_OPERATION_MODE_READ;
  if (const FileId posix_file = posix_file_of(file); posix_file.valid()) {
    // The end of an asynchronous one says nothing of the thread's time.
    if ((flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) == 0) {
      file_calls_.begin_operation(posix_file,
                                  reads                                  ? FileOperation::read
                                  : mode == OTF2_IO_OPERATION_MODE_WRITE ? FileOperation::write
                                                                         : FileOperation::sync,
                                  thread_.is_instrumented ? regions_.path(state_.paths) : PathId(),
                                  now_);
    }
    return;
  }
  add_foreign_file_call(file);
  const CommunicatorId context = file_of(file);
  const bool awaits_its_size =
      (flags & (OTF2_IO_OPERATION_FLAG_COLLECTIVE | OTF2_IO_OPERATION_FLAG_NON_BLOCKING)) != 0;
  if (context.valid() && (reads || mode == OTF2_IO_OPERATION_MODE_WRITE)) {
    begin_transfer({.kind = reads ? AccessKind::read : AccessKind::write,
                    .as_asked = reads && awaits_its_size,
                    .context = context,
                    .begun_in = calls_.current().id,
                    .offset = attributes.get(Attribute::file_offset, Access::no_offset)},
                   reads ? 0 : bytes, reads ? bytes : 0, id);
  }
}

void ThreadBuilder::io_complete(const Attributes& /*attributes*/, OTF2_IoHandleRef file,
                                std::uint64_t bytes, std::uint64_t id) {
  if (const FileId posix_file = posix_file_of(file); posix_file.valid()) {
    return file_calls_.complete_operation(posix_file, known_size(bytes), now_);
  }
  if (const AccessId row = state_.accesses.transfer(file_of(file), id, true); row.valid()) {
    Access& transfer = process_.accesses[row];
    transfer.ended_in = calls_.current().id;
    if (transfer.kind == AccessKind::read) {
      // Other tools, and versions 1 and 2, can give the requested size as the result of a
      // collective or nonblocking read.
      const bool may_overstate =
          transfer.as_asked && context_.archive.version() < 3 && bytes >= transfer.bytes_in;
      transfer.as_asked = known_size(bytes) != bytes || may_overstate;
    }
    if (known_size(bytes) == bytes) {
      (transfer.kind == AccessKind::read ? transfer.bytes_in : transfer.bytes_out) = bytes;
    }
    calls_.used_by(row);
  }
}

void ThreadBuilder::add_neighbour(const Attributes& attributes) {
  const Peers peers = peers_in(attributes);
  if (peers.communicator.valid()) {
    const CallId id = call().id;
    calls_.used_by(process_.accesses.add(
        {.kind = attributes.has(Attribute::bytes_sent) ? AccessKind::to_neighbour
                                                       : AccessKind::from_neighbour,
         .context = peers.communicator,
         .peer = peers[attributes.get32(Attribute::peer)],
         .begun_in = id,
         .ended_in = id,
         .bytes_out = known_size(attributes.get(Attribute::bytes_sent)),
         .bytes_in = known_size(attributes.get(Attribute::bytes_received))}));
  }
}

}  // namespace landfall::formats::otf2
