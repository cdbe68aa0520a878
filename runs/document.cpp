#include "runs/document.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iterator>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>
#include <utility>

#include "runs/load.hpp"

namespace landfall::runs {
namespace {

constexpr std::string_view summary_schema = "landfall.summary/1";

[[noreturn]] void refuse_other_json(const std::string& file, const std::string& schema = "") {
  constexpr std::size_t longest_shown = 40;
  throw NotASummary(
      schema.starts_with("landfall.")
          ? fmt::format("{} is {}, and not the {} that `landfall summary --json` writes", file,
                        schema.substr(0, longest_shown), summary_schema)
          : file + " is JSON, but not from `landfall summary --json`");
}

/// Takes the parser's events, and builds the wanted part of the document from them.
class FilteringParser {
 public:
  FilteringParser(Json& root, const Wanted& wanted, const std::string& file)
      : root_(root), next_(&wanted), file_(file) {}

  bool null() { return put(nullptr); }
  bool boolean(bool value) { return put(value); }
  bool number_integer(Json::number_integer_t value) { return put(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return put(value); }
  bool number_float(double value, const std::string& /*text*/) { return put(value); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool string(std::string& value) {
    if (open_.size() == 1 && is_wanted() && key_ == "schema" && value != summary_schema) {
      refuse_other_json(file_, value);
    }
    return put(value);
  }

  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& key) {
    if (skipped_depth_ == 0) {
      const Wanted& parent = *open_.back().wanted;
      const auto found = std::ranges::find(parent.members, key, &Wanted::key);
      next_ = parent.members.empty() ? &parent : found == parent.members.end() ? nullptr : &*found;
      key_ = key;
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) {
    error_ = error.what();
    return false;
  }

  const std::string& error() const { return error_; }

 private:
  /// No summary comes near it, and copying a value takes a frame of the stack for each level.
  static constexpr std::size_t greatest_depth = 64;

  struct Container {
    Json* json;
    const Wanted* wanted;
  };

  bool is_wanted() const { return skipped_depth_ == 0 && next_ != nullptr; }

  bool has_all_wanted_rows() const {
    return !open_.empty() && open_.back().json->is_array() &&
           open_.back().json->size() >= open_.back().wanted->most_rows;
  }

  Json& next_place() {
    if (open_.empty()) {
      return root_;
    }
    Json& parent = *open_.back().json;
    return parent.is_array() ? parent.emplace_back() : parent[key_];
  }

  bool put(const auto& value) {
    if (is_wanted()) {
      next_place() = value;
    }
    return true;
  }

  bool open(Json::value_t type) {
    if (open_.size() + skipped_depth_ > greatest_depth ||
        (open_.empty() && type != Json::value_t::object)) {
      refuse_other_json(file_);
    }
    if (is_wanted() && !has_all_wanted_rows()) {
      open_.push_back({&(next_place() = Json(type)), next_});
    } else {
      ++skipped_depth_;
    }
    return true;
  }

  bool close() {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
    } else {
      next_ = open_.back().wanted;
      open_.pop_back();
    }
    return true;
  }

  Json& root_;
  std::vector<Container> open_;
  const Wanted* next_;  ///< What is wanted of the next value; null for nothing.
  std::size_t skipped_depth_ = 0;
  std::string key_;
  const std::string& file_;
  std::string error_;
};

/// "line 3, column 7", of the parser's message. The rest of that quotes the file at any length.
std::string place_of_error(const std::string& message) {
  const std::size_t begin = message.find("line ");
  return begin == std::string::npos ? "a number that is out of range"
                                    : message.substr(begin, message.find(':', begin) - begin);
}

/// As far as it is valid: the parser then tells where it ends.
std::string from_utf16(std::string bytes) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"),
                                                          iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

Document::Document(std::istream& stream, std::string name, const Wanted& wanted)
    : name_(std::move(name)), json_(std::make_shared<Json>()) {
  if (stream.peek() == std::istream::traits_type::eof()) {
    throw std::runtime_error(name_ + (stream.bad() ? " cannot be read" : " is empty"));
  }
  FilteringParser parser(*json_, wanted, name_);
  const bool is_whole = Json::sax_parse(stream, &parser);
  const bool has_schema = json_->contains("schema") && json_->at("schema") == summary_schema;
  if (!is_whole) {
    const std::string place = place_of_error(parser.error());
    if (!has_schema) {
      throw std::runtime_error(fmt::format("{} is not valid JSON, at {}", name_, place));
    }
    throw std::runtime_error(fmt::format("{} is a summary that is {}, at {}", name_,
                                         stream.rdbuf()->sgetc() == EOF ? "cut short" : "damaged",
                                         place));
  }
  if (!has_schema) {
    refuse_other_json(name_);
  }
}

Document Document::of_file(const std::filesystem::path& file, const Wanted& wanted) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw std::system_error(errno, std::generic_category(), file.string());
  }
  if (stream.peek() == 0xff || stream.peek() == 0xfe) {
    return of_text(from_utf16({std::istreambuf_iterator(stream), {}}), file.string(), wanted);
  }
  return {stream, file.string(), wanted};
}

Document Document::of_text(std::string text, std::string name, const Wanted& wanted) {
  std::istringstream stream(std::move(text));
  return {stream, std::move(name), wanted};
}

Value::operator bool() const {
  return json_ != nullptr && !json_->is_null();
}

std::string Value::as_json() const {
  return json_ != nullptr ? json_->dump() : "null";
}

void Value::refuse(std::string_view expected) const {
  throw std::runtime_error(
      fmt::format("{} is a summary that is damaged: \"{}\" {} {}", *file_, key_,
                  json_ == nullptr ? "is missing, and should be" : "is not", expected));
}

Value Value::operator[](std::string_view key) const {
  if (!*this) {
    return {nullptr, *file_, key};
  }
  if (!json_->is_object()) {
    refuse("an object");
  }
  const auto found = json_->find(key);
  return {found == json_->end() ? nullptr : &*found, *file_, key};
}

double Value::number() const {
  if (!*this || !json_->is_number()) {
    refuse("a number");
  }
  return json_->get<double>();
}

std::uint64_t Value::count() const {
  // Some tools write every number with a fraction or an exponent.
  const double value = number();
  if (value < 0 || value >= 0x1p64 || value != std::floor(value)) {
    refuse("a count");
  }
  return json_->get<std::uint64_t>();
}

model::Time Value::moment() const {
  // Nanoseconds in 64 bits end at 292 years, which is 2.5 million core-hours.
  constexpr double most_seconds = 9e9;
  const double seconds = number();
  if (std::abs(seconds) > most_seconds) {
    refuse("a time that a run can take");
  }
  return std::chrono::round<model::Time>(model::Seconds(seconds));
}

model::Duration Value::duration() const {
  if (number() < 0) {
    refuse("a time that a run can take");
  }
  return moment();
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (!*this) {
    return items;
  }
  if (!json_->is_array()) {
    refuse("a list");
  }
  items.reserve(json_->size());
  for (const Json& item : *json_) {
    items.emplace_back(&item, *file_, key_);
  }
  return items;
}

std::string Value::text() const {
  if (*this && !json_->is_string()) {
    refuse("a text");
  }
  return *this ? json_->get<std::string>() : "";
}

std::vector<std::string> Value::texts() const {
  std::vector<std::string> texts;
  for (const Value& item : items()) {
    texts.push_back(item.text());
  }
  return texts;
}

std::map<std::string, std::string> Value::texts_by_key() const {
  std::map<std::string, std::string> texts;
  if (!*this) {
    return texts;
  }
  if (!json_->is_object()) {
    refuse("an object");
  }
  for (const auto& entry : json_->items()) {
    texts[entry.key()] = Value(&entry.value(), *file_, key_).text();
  }
  return texts;
}

bool Value::is_true() const {
  if (*this && !json_->is_boolean()) {
    refuse("true or false");
  }
  return *this && json_->get<bool>();
}

}  // namespace landfall::runs
