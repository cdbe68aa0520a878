// The JSON of a summary: parsed in one pass that keeps only the members that are wanted, and read
// through values that name their place when they are not what they should be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"

namespace landfall::runs {

using Json = nlohmann::json;

/// The members of an object, or of each object in an array, to keep. One that lists none of its own
/// is kept whole.
struct Wanted {
  std::string_view key;
  std::vector<Wanted> members;
  /// Of an array of objects, only so many are kept.
  std::size_t most_rows = std::numeric_limits<std::size_t>::max();
};

/// A value in a Document, which must outlive it. A member that is missing counts as null. Those
/// that expect a type throw std::runtime_error for any other, naming the file and the key.
class Value {
 public:
  Value(const Json* json, const std::string& file, std::string_view key)
      : json_(json), file_(&file), key_(key) {}

  /// Whether it is there, and not null.
  explicit operator bool() const;
  /// Null if this is. `key` must outlive the result.
  Value operator[](std::string_view key) const;

  double number() const;
  std::uint64_t count() const;
  /// Of a number of seconds, which is not negative.
  model::Duration duration() const;
  /// Likewise, but it may be.
  model::Time moment() const;

  // These take null for empty, or for false.
  std::vector<Value> items() const;
  std::string text() const;
  std::vector<std::string> texts() const;
  std::map<std::string, std::string> texts_by_key() const;
  bool is_true() const;

  std::string as_json() const;
  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  const Json* json_;
  const std::string* file_;
  std::string_view key_;
};

class Document {
 public:
  // Both throw NotASummary or std::runtime_error.
  /// The file may be a pipe, and in UTF-8 or, with a byte order mark, in UTF-16.
  static Document of_file(const std::filesystem::path& file, const Wanted& wanted);
  static Document of_text(std::string text, std::string name, const Wanted& wanted);

  const std::string& name() const { return name_; }
  Value root() const { return {json_.get(), name_, "the document"}; }

 private:
  Document(std::istream& stream, std::string name, const Wanted& wanted);

  std::string name_;
  std::shared_ptr<Json> json_;
};

}  // namespace landfall::runs
