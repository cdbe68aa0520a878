// Where an export goes: a file that appears whole or not at all, a pipe, a device or stdout.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <system_error>

namespace landfall::report {

/// Failures throw std::system_error, naming the file and the cause.
class Output {
 public:
  using Announce = void (*)(const std::filesystem::path&);

  /// An empty path, or "-", is stdout. An existing file stays as it is until `finish`, and keeps
  /// its permissions; a symbolic link is followed. `announce` gets the temporary file's name before
  /// that is made, so that a signal handler can remove it.
  explicit Output(const std::filesystem::path& path, Announce announce = nullptr);
  /// Appends to `text`.
  explicit Output(std::string* text) : text_(text) {}
  /// Removes what an unfinished export wrote.
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view text);
  void finish();

  bool is_stdout() const { return is_stdout_; }

 private:
  void open_beside_target(Announce announce);
  [[noreturn]] void fail() const;

  std::string* text_ = nullptr;
  std::string name_;
  bool is_stdout_ = false;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace landfall::report
