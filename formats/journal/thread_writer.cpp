#include "formats/journal/thread_writer.hpp"

namespace landfall::formats::journal {

ThreadWriter::ThreadWriter(const std::filesystem::path& path)
    : file_(File::create(path)), mapping_(file_.map(0, sizeof(ThreadHead))) {
  // Zeroing it takes the page faults now, not in the middle of the program's calls.
  head_ = new (mapping_.get()) ThreadHead{};
}

void ThreadWriter::put_and_remember(const Operation& operation, std::uint32_t slot) {
  put_changeable(operation, operation.type);
  if (operation.kind != Kind::collective) {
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
  file_.write_at(sizeof(ThreadHead) + flushed_, head_->window.data(), used_);
  flushed_ += used_;
  used_ = 0;
  publish(head_->status.flushed, flushed_);
  // No new record may overwrite the window before the store above.
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace landfall::formats::journal
