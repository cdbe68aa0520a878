#include "model/wording.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

namespace landfall::model {
namespace {

/// `value`, given in the first of `units`, each of which is a thousand times the one before.
std::string scaled(double value, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  while (unit + 1 < units.size() && std::abs(value) >= 999.5) {
    value /= 1000;
    ++unit;
  }
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f} {}", value, units[unit])
                                  : fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

std::string format_duration(Seconds duration) {
  static constexpr std::array<std::string_view, 4> units{"ns", "us", "ms", "s"};
  const double nanoseconds = std::round(duration.count() * 1e9);
  return nanoseconds == 0 ? "0 s" : scaled(nanoseconds, units);
}

std::optional<Duration> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> nanoseconds_in{
      {"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},
      {"s", 1e9}, {"", 1e9},   {"min", 60e9}, {"h", 3600e9}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  const auto unit = nanoseconds_in.find(text.substr(text.starts_with(' ') ? 1 : 0));
  if (error != std::errc() || number < 0 || !std::isfinite(number) ||
      unit == nanoseconds_in.end()) {
    return std::nullopt;
  }
  const double nanoseconds = number * unit->second;
  return nanoseconds < static_cast<double>(Duration::max().count())
             ? Duration(std::llround(nanoseconds))
             : Duration::max();
}

std::string format_bytes(std::uint64_t bytes) {
  static constexpr std::array<std::string_view, 6> units{"B", "kB", "MB", "GB", "TB", "PB"};
  return scaled(static_cast<double>(bytes), units);
}

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return digits;
}

std::string format_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_percent(double fraction) {
  const double percent = fraction * 100;
  const int decimals = percent != 0 && std::abs(percent) < 9.95 ? 1 : 0;
  return fmt::format("{:.{}f}%", percent, decimals);
}

std::string format_rank(Rank rank) {
  return format_ranks({&rank, 1});
}

std::string format_ranks(std::span<const Rank> ranks) {
  constexpr int most_runs = 6;
  if (ranks.empty()) {
    return "no rank";
  }
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  std::size_t first = 0;
  for (int runs = 0; first < ranks.size() && runs < most_runs; ++runs) {
    std::size_t last = first;
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last].next()) {
      ++last;
    }
    text += fmt::format("{}{}", runs > 0 ? ", " : "", ranks[first].index());
    if (last > first) {
      text += fmt::format("-{}", ranks[last].index());
    }
    first = last + 1;
  }
  if (first < ranks.size()) {
    text += fmt::format(" and {} more", format_count(ranks.size() - first));
  }
  return text;
}

}  // namespace landfall::model
