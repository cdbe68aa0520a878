// An archive's anchor and the names of its files, and libotf2's handles on them.
#pragma once

#include <otf2/otf2.h>

#include <cstdlib>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "formats/otf2/errors.hpp"
#include "formats/otf2/file_names.hpp"

namespace landfall::formats::otf2 {

template <auto release>
struct Releaser {
  template <class Handle>
  void operator()(Handle* handle) const {
    release(handle);
  }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<Handle, Releaser<release>>;

/// Closing it also closes the readers of files that were taken from it.
using Reader = Owned<OTF2_Reader, OTF2_Reader_Close>;

/// Carries an exception from one of our callbacks past libotf2's C frames.
class CallbackGuard {
 public:
  template <class Work>
  OTF2_CallbackCode run(Work work) noexcept {
    try {
      work();
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      thrown_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

  /// Checks the result of the libotf2 call that ran the callbacks.
  void check(OTF2_ErrorCode code, std::string_view what) const {
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    otf2::check(code, what);
  }

 private:
  std::exception_ptr thrown_;
};

class Archive {
 public:
  /// Throws std::runtime_error if the anchor file is unusable.
  explicit Archive(const std::filesystem::path& anchor);

  /// A reader for the calling thread alone. libotf2 searches its selected locations one by one
  /// and frees some memory only on closing, so each location gets a reader of its own.
  Reader open() const;

  const std::string& anchor() const { return anchor_; }
  std::string global_definitions() const { return global_definitions_file(base_); }
  std::string definitions_of(OTF2_LocationRef location) const {
    return local_definitions_file(base_, location);
  }
  std::string events_of(OTF2_LocationRef location) const { return events_file(base_, location); }

  std::uint64_t event_chunk_size() const { return event_chunk_size_; }
  std::uint64_t definition_chunk_size() const { return definition_chunk_size_; }
  std::uint64_t declared_definitions() const { return declared_definitions_; }
  const std::string& creator() const { return creator_; }
  /// Empty unless Landfall wrote the archive.
  const std::optional<std::string>& format_version() const { return format_version_; }
  /// That version as a number; zero for another tool's archive.
  int version() const { return format_version_ ? std::atoi(format_version_->c_str()) : 0; }
  bool is_own() const { return format_version_.has_value(); }

 private:
  std::string anchor_;
  std::string base_;  ///< The anchor's path without its extension.
  std::uint64_t event_chunk_size_ = 0;
  std::uint64_t definition_chunk_size_ = 0;
  std::uint64_t declared_definitions_ = 0;
  std::string creator_;
  std::optional<std::string> format_version_;
};

}  // namespace landfall::formats::otf2
