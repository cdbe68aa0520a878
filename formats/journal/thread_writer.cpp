#include "formats/journal/thread_writer.hpp"

namespace landfall::formats::journal {

ThreadWriter::ThreadWriter(const std::filesystem::path& path)
    : file_(File::create(path)), mapping_(file_.map(0, sizeof(ThreadHead))) {
  // Zeroing it takes the page faults now, not in the middle of the program's calls.
  head_ = new (mapping_.get()) ThreadHead{};
  end_ = head_->window.data() + window_bytes;
  rewind(0);
}

void ThreadWriter::rewind(std::uint64_t flushed) {
  next_ = head_->window.data();
  origin_ = flushed - reinterpret_cast<std::uintptr_t>(next_);
}

void ThreadWriter::put_full_return(Tick duration, bool failed) {
  context_.returned = context_.enter + (duration & low_bits<56>);
  put(Return{failed ? RecordType::failed : RecordType::returned, duration & low_bits<56>});
}

void ThreadWriter::put_and_remember(std::uint64_t head, std::uint64_t envelope, std::uint64_t bytes,
                                    std::uint64_t bytes_received, RecordType type) {
  const PackedOperation operation{head, envelope, bytes, bytes_received};
  const std::uint32_t slot = slot_of(operation);
  put_changeable(operation.unpacked(), type);
  if (operation.kind() != Kind::collective) {
    context_.operations[slot] = operation;
    put_short(ShortForm::remember, slot);
  }
}

void ThreadWriter::close() {
  mapping_.reset();
  file_ = {};
}

void ThreadWriter::flush() {
  commit();
  ThreadHead::Status& status = head_->status;
  file_.write_at(sizeof(ThreadHead) + status.flushed, head_->window.data(),
                 status.written - status.flushed);
  rewind(status.written);
  publish(status.flushed, status.written);
  // No new record may overwrite the window before the store above.
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace landfall::formats::journal
