#include "formats/journal/write/definitions_writer.hpp"

#include <filesystem>
#include <system_error>

namespace landfall::formats::journal {

DefinitionsWriter::DefinitionsWriter(const PinnedPath& path, const Identity& identity)
    : file_(File::create(path.resolve()), path, File::open_to_write) {
  file_.mark_in_use();
  try {
    append(Identity::tag,
           packed_signature() + packed_entry(identity) + packed_entry(file_.use(Author::of)));
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove(path.resolve(), ignored);
    throw;
  }
}

std::uint32_t DefinitionsWriter::append(char tag, const std::string& bytes) {
  const std::lock_guard lock(mutex_);
  const std::string all = held_ + bytes;
  file_.use([&](const File& file) { file.write_at(size_, all.data(), all.size()); });
  size_ += all.size();
  held_.clear();
  return counts_[tag]++;
}

std::uint32_t DefinitionsWriter::hold(char tag, const std::string& bytes) {
  const std::lock_guard lock(mutex_);
  held_ += bytes;
  return counts_[tag]++;
}

std::uint64_t DefinitionsWriter::size() {
  const std::lock_guard lock(mutex_);
  return size_;
}

std::string DefinitionsWriter::contents() {
  const std::lock_guard lock(mutex_);
  return file_.use([](const File& file) { return file.read_all(); }).substr(0, size_);
}

}  // namespace landfall::formats::journal
