#include "report/exports/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>

namespace landfall::report {
namespace {

namespace fs = std::filesystem;

/// /dev/stdout and /dev/fd/3 may lead to a regular file, which the caller has opened already.
bool names_a_descriptor(const fs::path& path) {
  std::error_code ignored;
  const std::string folder = path.parent_path().string();
  return fs::is_symlink(path, ignored) &&
         (folder == "/dev" || folder == "/dev/fd" || folder.starts_with("/proc/"));
}

/// Where `path` leads, if it is a link to a file that does not exist yet.
fs::path end_of_links(fs::path path) {
  std::error_code ignored;
  while (fs::status(path, ignored).type() == fs::file_type::not_found &&
         fs::is_symlink(path, ignored)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

}  // namespace

Output::Output(const fs::path& path, Announce announce) : name_(path.string()) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    name_ = "the standard output";
    is_stdout_ = true;
    file_ = {stdout, std::fflush};
  } else if (names_a_descriptor(path) || (fs::exists(status) && !fs::is_regular_file(status))) {
    file_.reset(std::fopen(path.c_str(), "ae"));
  } else if (!fs::exists(status)) {
    target_ = end_of_links(path);
    open_beside_target(announce);
  } else if (access(path.c_str(), W_OK) == 0) {
    target_ = fs::canonical(path);
    open_beside_target(announce);
    fs::permissions(temporary_, status.permissions(), ignored);
  }
  if (!file_) {
    fail();
  }
}

Output::~Output() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void Output::open_beside_target(Announce announce) {
  const fs::path temporary =
      target_.parent_path() / fmt::format(".landfall-{:08x}.part", std::random_device()());
  if (announce != nullptr) {
    announce(temporary);
  }
  file_.reset(std::fopen(temporary.c_str(), "wxe"));
  if (!file_) {
    fail();
  }
  temporary_ = temporary;
}

void Output::write(std::string_view text) {
  if (text_ != nullptr) {
    text_->append(text);
  } else if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) {
    fail();
  }
}

void Output::finish() {
  // NFS and Lustre may report a full disk only when the file is closed.
  if (file_.get_deleter()(file_.release()) != 0) {
    fail();
  }
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail();
  }
  temporary_.clear();
}

void Output::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + name_);
}

}  // namespace landfall::report
