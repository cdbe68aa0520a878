// Where an export goes: a file that appears whole or not at all, a pipe, a device or stdout.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

namespace landfall::formats {

/// Failures throw std::system_error, naming the file and the cause.
class Output {
 public:
  /// An empty path, or "-", is stdout. An existing file stays as it is until `finish`.
  explicit Output(const std::filesystem::path& path);
  /// Removes what an unfinished export wrote.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view text);
  void finish();

  bool is_stdout() const { return is_stdout_; }
  /// The file that is being written in the target's place; empty for a stream.
  const std::filesystem::path& temporary() const { return temporary_; }

 private:
  void open_beside_target();
  [[noreturn]] void fail() const;

  std::string name_;
  bool is_stdout_ = false;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace landfall::formats
