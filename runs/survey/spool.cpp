#include "runs/survey/spool.hpp"

#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/scratch_folder.hpp"

namespace landfall::runs {
namespace {

/// About a thousand jobs, so a survey of fewer needs no temporary folder.
constexpr std::size_t most_bytes_in_memory = std::size_t{512} * 1024;

formats::journal::File file_without_name() {
  const std::string parent = formats::journal::variable("TMPDIR");
  const formats::journal::ScratchFolder folder(parent.empty() ? "/tmp" : parent);
  return formats::journal::File::create(folder.path() / "survey");
}

}  // namespace

std::uint64_t Spool::append(const shards::Bytes& bytes) {
  if (newest_.size() + bytes.size() > most_bytes_in_memory) {
    if (!file_) {
      file_ = file_without_name();
    }
    file_->write_at(in_file_, newest_.data(), newest_.size());
    in_file_ += newest_.size();
    newest_.clear();
  }
  newest_ += bytes;
  return in_file_ + newest_.size() - bytes.size();
}

shards::Bytes Spool::read(std::uint64_t offset, std::uint64_t size) const {
  if (!file_ || offset >= in_file_) {
    return newest_.substr(offset - in_file_, size);
  }
  shards::Bytes bytes(size, '\0');
  if (file_->read_at(offset, bytes.data(), size) != size) {
    throw formats::journal::Error(file_->path(), "it has lost what was written to it");
  }
  return bytes;
}

}  // namespace landfall::runs
