#include "formats/otf2/write/access_events.hpp"

#include "formats/journal/layout/packed_operation.hpp"

namespace landfall::formats::otf2::write {
namespace {

using journal::AccessOp;
using journal::CollectiveOp;
using journal::ContextKind;
using journal::Kind;
using journal::Operation;

constexpr OTF2_RmaSyncLevel ranks_and_memory =
    OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
/// A transfer's id is its channel's number, above a count of this many bits.
constexpr int transfer_bits = 28;

/// `any` becomes OTF2's undefined rank, which stands for all.
std::uint32_t target_of(const Operation& operation) {
  return static_cast<std::uint32_t>(operation.peer);
}

bool fetches(AccessOp op) {
  return op != AccessOp::put && op != AccessOp::accumulate;
}

bool only_fetches(AccessOp op) {
  return op == AccessOp::get || op == AccessOp::fetch;
}

/// Before version 3, a journal does not say, and has the size from the status of a blocking read.
bool has_size_as_asked(const Operation& read, bool is_deferred) {
  return !read.has(journal::flag::size_known) &&
         (read.has(journal::flag::size_as_asked) || read.has(journal::flag::by_all) || is_deferred);
}

bool names_a_group(AccessOp op) {
  return op >= AccessOp::post && op <= AccessOp::wait;
}

OTF2_IoAccessMode access_mode(std::int32_t mode) {
  if ((mode & journal::may_write) == 0) {
    return OTF2_IO_ACCESS_MODE_READ_ONLY;
  }
  return (mode & journal::may_read) == 0 ? OTF2_IO_ACCESS_MODE_WRITE_ONLY
                                         : OTF2_IO_ACCESS_MODE_READ_WRITE;
}

}  // namespace

bool AccessEvents::is_valid(const Operation& operation) const {
  const ContextKind context = context_of(operation).kind();
  if (operation.kind == Kind::collective) {
    switch (operation.collective) {
      case CollectiveOp::fence:
      case CollectiveOp::free_window:
        return context == ContextKind::window;
      case CollectiveOp::close_file:
        return context == ContextKind::file;
      default:
        return operation.collective <= CollectiveOp::close_file;
    }
  }
  const AccessOp op = operation.access();
  const ContextKind expected = op <= AccessOp::window_created ? ContextKind::window
                               : op <= AccessOp::end_split    ? ContextKind::file
                                                              : ContextKind::communicator;
  return op <= AccessOp::from_neighbour && context == expected &&
         (!names_a_group(op) || target_of(operation) < ids_.groups.size());
}

void AccessEvents::begin(const Operation& operation) {
  if (operation.kind == Kind::collective) {
    if (operation.collective == CollectiveOp::fence ||
        operation.collective == CollectiveOp::free_window) {
      events_.write(OTF2_EvtWriter_RmaCollectiveBegin);
    }
  } else if (const AccessOp op = operation.access();
             op == AccessOp::lock_shared || op == AccessOp::lock_exclusive) {
    if (operation.has(journal::flag::no_check)) {
      events_.set_flag(Attribute::no_check);
    }
    events_.write(OTF2_EvtWriter_RmaRequestLock, context_of(operation).id(), target_of(operation),
                  std::uint64_t{0},
                  static_cast<OTF2_LockType>(op == AccessOp::lock_shared ? OTF2_LOCK_SHARED
                                                                         : OTF2_LOCK_EXCLUSIVE));
  }
}

void AccessEvents::end(const Operation& operation) {
  if (operation.kind == Kind::collective) {
    return end_collective(operation);
  }
  const std::uint32_t window = context_of(operation).id();
  switch (operation.access()) {
    case AccessOp::flush:
      return complete(window, operation.peer, Reach::target);
    case AccessOp::flush_local:
      return complete(window, operation.peer, Reach::origin_first);
    case AccessOp::unlock:
      complete(window, operation.peer, Reach::target);
      return events_.write(OTF2_EvtWriter_RmaReleaseLock, window, target_of(operation),
                           std::uint64_t{0});
    case AccessOp::post:
    case AccessOp::start:
      return group_sync(operation, OTF2_RMA_SYNC_LEVEL_NONE);
    case AccessOp::complete:
      complete(window, journal::any, Reach::origin_only);
      return group_sync(operation, ranks_and_memory);
    case AccessOp::wait:
      return group_sync(operation, ranks_and_memory);
    default:
      return;
  }
}

void AccessEvents::end_collective(const Operation& operation) {
  const std::uint32_t id = context_of(operation).id();
  const auto write_end = [&](OTF2_CollectiveOp op, OTF2_RmaSyncLevel level) {
    events_.write(OTF2_EvtWriter_RmaCollectiveEnd, op, level, id, OTF2_UNDEFINED_UINT32,
                  std::uint64_t{0}, std::uint64_t{0});
  };
  if (operation.collective == CollectiveOp::fence) {
    complete(id, journal::any, Reach::origin_only);
    write_end(OTF2_COLLECTIVE_OP_BARRIER, ranks_and_memory);
  } else if (operation.collective == CollectiveOp::free_window) {
    events_.write(OTF2_EvtWriter_RmaWinDestroy, id);
    write_end(OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OTF2_RMA_SYNC_LEVEL_PROCESS);
  } else if (operation.collective == CollectiveOp::close_file) {
    events_.write(OTF2_EvtWriter_IoDestroyHandle, id);
  }
}

void AccessEvents::did(const Operation& operation, std::uint64_t return_ns) {
  const std::uint32_t id = context_of(operation).id();
  const AccessOp op = operation.access();
  if (op <= AccessOp::compare_and_swap) {
    return transfer(operation);
  }
  if (op >= AccessOp::read && op <= AccessOp::begin_write) {
    return file_transfer(operation, return_ns);
  }
  if (op >= AccessOp::to_neighbour) {
    const bool sends = op == AccessOp::to_neighbour;
    events_.set_envelope(context_of(operation), operation.peer, journal::any);
    events_.set_number(sends ? Attribute::bytes_sent : Attribute::bytes_received, operation.bytes);
    return events_.write(OTF2_EvtWriter_ParameterString,
                         static_cast<OTF2_ParameterRef>(Parameter::neighbour),
                         static_cast<OTF2_StringRef>(sends ? Kind::send : Kind::receive));
  }
  if (op == AccessOp::window_created) {
    events_.write(OTF2_EvtWriter_RmaCollectiveBegin);
  }
  events_.move_to(return_ns);
  if (op == AccessOp::window_created) {
    events_.write(OTF2_EvtWriter_RmaWinCreate, id);
    events_.write(OTF2_EvtWriter_RmaCollectiveEnd,
                  OTF2_CollectiveOp{OTF2_COLLECTIVE_OP_CREATE_HANDLE},
                  OTF2_RmaSyncLevel{OTF2_RMA_SYNC_LEVEL_PROCESS}, id, OTF2_UNDEFINED_UINT32,
                  std::uint64_t{0}, std::uint64_t{0});
  } else if (op == AccessOp::file_opened) {
    events_.write(OTF2_EvtWriter_IoCreateHandle, id, access_mode(operation.tag),
                  OTF2_IoCreationFlag{(operation.tag & journal::may_create) != 0
                                          ? OTF2_IO_CREATION_FLAG_CREATE
                                          : OTF2_IO_CREATION_FLAG_NONE},
                  OTF2_IoStatusFlag{OTF2_IO_STATUS_FLAG_NONE});
  } else if (op != AccessOp::end_split) {
    end(operation);
  } else if (const auto split = split_by_file_.extract(id)) {
    complete(split.mapped());
  }
}

std::uint64_t AccessEvents::next_id(const Operation& operation) {
  const ContextRef window = context_of(operation);
  if (operation.has(journal::flag::has_request) && fetches(operation.access())) {
    awaiting_request_ = {window, operation.peer, ++ids_given_ << transfer_bits, 0,
                         !only_fetches(operation.access())};
    return awaiting_request_->id;
  }
  Channel& channel = channels_[{window.id(), operation.peer, only_fetches(operation.access())}];
  if (channel.first_id == 0) {
    channel.first_id = ++ids_given_ << transfer_bits;
  }
  return channel.first_id + channel.begun++;
}

void AccessEvents::transfer(const Operation& operation) {
  const std::uint32_t window = context_of(operation).id();
  const std::uint64_t id = next_id(operation);
  const std::uint64_t bytes = operation.bytes;
  const auto atomic = [&](OTF2_RmaAtomicType type, std::uint64_t sent, std::uint64_t received) {
    events_.write(OTF2_EvtWriter_RmaAtomic, window, target_of(operation), type, sent, received, id);
  };
  switch (operation.access()) {
    case AccessOp::put:
      return events_.write(OTF2_EvtWriter_RmaPut, window, target_of(operation), bytes, id);
    case AccessOp::get:
      return events_.write(OTF2_EvtWriter_RmaGet, window, target_of(operation), bytes, id);
    case AccessOp::accumulate:
      return atomic(OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, bytes, 0);
    case AccessOp::compare_and_swap:
      return atomic(OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP, bytes, bytes);
    default:
      return atomic(OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
                    operation.access() == AccessOp::fetch ? 0 : bytes, bytes);
  }
}

void AccessEvents::file_transfer(const Operation& operation, std::uint64_t return_ns) {
  const AccessOp op = operation.access();
  const bool reads = op == AccessOp::read || op == AccessOp::begin_read;
  const bool is_deferred = op >= AccessOp::begin_read || operation.has(journal::flag::has_request);
  const Deferred begun{
      context_of(operation), journal::any, ++ids_given_ << transfer_bits,
      reads && has_size_as_asked(operation, is_deferred) ? OTF2_UNDEFINED_UINT64 : operation.bytes};
  if (const std::uint64_t offset = journal::PackedOperation::of(operation).envelope;
      offset != UINT64_MAX) {
    events_.set_number(Attribute::file_offset, offset);
  }
  OTF2_IoOperationFlag flags = is_deferred ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0;
  flags |= operation.has(journal::flag::by_all) ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0;
  events_.write(OTF2_EvtWriter_IoOperationBegin, begun.context.id(),
                static_cast<OTF2_IoOperationMode>(reads ? OTF2_IO_OPERATION_MODE_READ
                                                        : OTF2_IO_OPERATION_MODE_WRITE),
                flags, operation.bytes, begun.id);
  if (!is_deferred) {
    events_.move_to(return_ns);
    return complete(begun);
  }
  events_.write(OTF2_EvtWriter_IoOperationIssued, begun.context.id(), begun.id);
  if (op >= AccessOp::begin_read) {
    split_by_file_[begun.context.id()] = begun;
  } else {
    awaiting_request_ = begun;
  }
}

void AccessEvents::group_sync(const Operation& operation, OTF2_RmaSyncLevel level) {
  events_.write(OTF2_EvtWriter_RmaGroupSync, level, context_of(operation).id(),
                first_group + ids_.groups[target_of(operation)]);
}

void AccessEvents::forget_open_transfers() {
  channels_.clear();
  reported_updates_.clear();
  split_by_file_.clear();
}

void AccessEvents::posted(journal::RequestNumber request) {
  if (const std::optional<Deferred> transfer = std::exchange(awaiting_request_, std::nullopt)) {
    by_request_[request] = *transfer;
  }
}

void AccessEvents::reported(journal::RequestNumber request) {
  if (const auto entry = by_request_.extract(request)) {
    complete(entry.mapped());
  }
}

void AccessEvents::complete(const Deferred& transfer, Reach reach) {
  const std::uint32_t context = transfer.context.id();
  if (transfer.context.kind() == ContextKind::file) {
    return events_.write(OTF2_EvtWriter_IoOperationComplete, context, transfer.bytes, transfer.id);
  }
  complete_at_origin(context, transfer.id, transfer.updates ? reach : Reach::target);
  if (transfer.updates && reach == Reach::origin_first) {
    reported_updates_[{context, transfer.target}].push_back(transfer.id);
  }
}

void AccessEvents::complete_at_origin(std::uint32_t window, std::uint64_t id, Reach reach) {
  if (reach != Reach::target) {
    events_.set_flag(Attribute::local, reach == Reach::origin_first
                                           ? local_completion::remote_follows
                                           : local_completion::last_record);
  }
  events_.write(OTF2_EvtWriter_RmaOpCompleteNonBlocking, window, id);
}

void AccessEvents::complete(std::uint32_t window, std::int32_t target, Reach reach) {
  const auto is_meant = [&](std::uint32_t its_window, std::int32_t its_target) {
    return its_window == window && (target == journal::any || its_target == target);
  };
  auto entry = channels_.lower_bound({window, target, false});
  while (entry != channels_.end() && is_meant(get<0>(entry->first), get<1>(entry->first))) {
    Channel& channel = entry->second;
    const Reach own_reach = get<2>(entry->first) ? Reach::target : reach;
    const bool stays_open = own_reach == Reach::origin_first;
    for (; !stays_open && channel.complete < channel.released; ++channel.complete) {
      events_.write(OTF2_EvtWriter_RmaOpCompleteRemote, window,
                    channel.first_id + channel.complete);
    }
    for (; channel.released < channel.begun; ++channel.released) {
      complete_at_origin(window, channel.first_id + channel.released, own_reach);
    }
    entry = stays_open ? std::next(entry) : channels_.erase(entry);
  }
  auto updates = reported_updates_.lower_bound({window, target});
  while (reach == Reach::target && updates != reported_updates_.end() &&
         is_meant(updates->first.first, updates->first.second)) {
    for (const std::uint64_t id : updates->second) {
      events_.write(OTF2_EvtWriter_RmaOpCompleteRemote, window, id);
    }
    updates = reported_updates_.erase(updates);
  }
  std::erase_if(by_request_, [&](const auto& request) {
    const Deferred& transfer = request.second;
    const bool is_complete = transfer.context.kind() == ContextKind::window &&
                             is_meant(transfer.context.id(), transfer.target);
    if (is_complete) {
      complete(transfer, reach);
    }
    return is_complete;
  });
}

}  // namespace landfall::formats::otf2::write
