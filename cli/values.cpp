#include "cli/values.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include "model/wording.hpp"

namespace landfall::cli {
namespace {

/// Takes a number that is not negative from the front of `text`. Throws if it is out of range.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  Number number{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  if (result.ec == std::errc::result_out_of_range) {
    throw UsageError(
        fmt::format("the number {} is out of range", std::string_view(text.data(), result.ptr)));
  }
  if (result.ec != std::errc() || number < 0 || !std::isfinite(number)) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<std::size_t>(result.ptr - text.data()));
  return number;
}

bool take(std::string_view& text, char separator) {
  const bool found = text.starts_with(separator);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

}  // namespace

model::Time parse_time(const std::string& text) {
  if (text.starts_with('-')) {
    throw UsageError(fmt::format("{} is negative, and times count from the trace's start", text));
  }
  std::string_view rest = text;
  const std::optional<model::Time> time =
      take_number<double>(rest) ? model::parse_duration(text) : std::nullopt;
  if (!time) {
    throw UsageError(fmt::format("\"{}\" is not a time such as 1.5s, 200ms or 40us", text));
  }
  return *time;
}

model::Time parse_begin(const std::string& text) {
  const model::Time time = parse_time(text);
  if (time == model::Time::max()) {
    throw UsageError(fmt::format("{} lies beyond the end of any trace", text));
  }
  return time;
}

std::vector<model::IdRange<model::Rank>> parse_ranks(const std::string& text) {
  const auto mistake = [&text] {
    return UsageError(fmt::format("\"{}\" is not a list of ranks such as 0-3,8", text));
  };
  std::vector<model::IdRange<model::Rank>> ranges;
  std::string_view rest = text;
  do {
    const auto first = take_number<int>(rest);
    const auto last = take(rest, '-') ? take_number<int>(rest) : first;
    if (!first || !last) {
      throw mistake();
    }
    if (*last < *first) {
      throw UsageError(fmt::format("{0}-{1} runs backwards: write {1}-{0}", *first, *last));
    }
    ranges.push_back({model::Rank(static_cast<std::size_t>(*first)),
                      model::Rank(static_cast<std::size_t>(*last)).next()});
  } while (take(rest, ','));
  if (!rest.empty()) {
    throw mistake();
  }
  return ranges;
}

std::size_t parse_count_of_ranks(const std::string& text) {
  std::string_view rest = text;
  const std::optional<int> count = take_number<int>(rest);
  if (!count || *count == 0 || !rest.empty()) {
    throw UsageError(fmt::format("\"{}\" is not a number of ranks such as 1024", text));
  }
  return static_cast<std::size_t>(*count);
}

analysis::StepRange parse_steps(const std::string& text) {
  std::string_view rest = text;
  const auto first = take_number<std::int64_t>(rest);
  const auto last = take(rest, '-') ? take_number<std::int64_t>(rest) : first;
  if (!first || !last || !rest.empty()) {
    throw UsageError(
        fmt::format("\"{}\" is not a step such as 31, or a range such as 10-20", text));
  }
  if (*first == 0) {
    throw UsageError("steps are counted from 1");
  }
  if (*last < *first) {
    throw UsageError(fmt::format("{0}-{1} runs backwards: write {1}-{0}", *first, *last));
  }
  return {static_cast<std::uint64_t>(*first), static_cast<std::uint64_t>(*last)};
}

std::string parse_marker(const std::string& text) {
  if (text.empty()) {
    throw UsageError("expected a function, or a line such as solver.c:58");
  }
  return text;
}

PictureSize parse_size(const std::string& text) {
  // Below this there is no room beside the labels; above it, a picture takes over a gigabyte.
  constexpr PictureSize smallest{200, 100};
  constexpr int largest = 16384;
  std::string_view rest = text;
  const int width = take_number<int>(rest).value_or(0);
  const int height = take(rest, 'x') ? take_number<int>(rest).value_or(0) : 0;
  if (!rest.empty() || width < smallest.width || height < smallest.height ||
      std::max(width, height) > largest) {
    throw UsageError(fmt::format("\"{0}\" is not a size from {1}x{2} to {3}x{3}, such as 1600x900",
                                 text, smallest.width, smallest.height, largest));
  }
  return {width, height};
}

double parse_percent(const std::string& text) {
  std::string_view rest = text;
  const auto number = take_number<double>(rest);
  take(rest, '%');
  if (!number || !rest.empty()) {
    throw UsageError(fmt::format("\"{}\" is not a percentage such as 5 or 2.5", text));
  }
  return *number;
}

analysis::Speedup parse_speedup(const std::string& text) {
  // A smaller factor could overflow the predicted time of a long run.
  constexpr double least_factor = 0.001;
  const std::size_t sign = text.rfind('=');
  std::string_view rest = sign == std::string::npos ? "" : std::string_view(text).substr(sign + 1);
  const auto factor = take_number<double>(rest);
  if (sign == 0 || !factor || *factor < least_factor || !rest.empty()) {
    throw UsageError(
        fmt::format("\"{}\" is not a function and a factor of {} or more, such as solve=2", text,
                    least_factor));
  }
  return {text.substr(0, sign), *factor};
}

model::Duration parse_latency(const std::string& text) {
  if (text.starts_with('-') || parse_time(text) > std::chrono::seconds(1)) {
    throw UsageError(fmt::format("\"{}\" is not a latency from 0 to 1s, such as 20us", text));
  }
  return parse_time(text);
}

}  // namespace landfall::cli
