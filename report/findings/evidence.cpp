#include "report/findings/evidence.hpp"

#include <set>

#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;

/// A fact's name tells the unit of its number.
struct FactToText {
  bool has(std::string_view word) const { return name.find(word) != std::string_view::npos; }

  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(std::uint64_t value) const {
    return has("bytes")                                       ? format_bytes(value)
           : name.ends_with("rank") || name.ends_with("step") ? std::to_string(value)
                                                              : format_count(value);
  }
  std::string operator()(double value) const {
    return has("share") || has("balance") ? format_percent(value) : fmt::format("{:.3g}", value);
  }
  std::string operator()(Duration value) const { return format_duration(value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const std::vector<Rank>& value) const {
    // The ranks of a cycle come in its order.
    std::vector<Rank> sorted = value;
    std::ranges::sort(sorted);
    return sorted.empty() ? "" : format_ranks(sorted);
  }

  std::string_view name;
};

std::string text_of_fact(const Fact& fact) {
  return std::visit(FactToText{fact.name}, fact.value);
}

/// "at_least_s" as "At least".
std::string heading_of_fact(std::string name) {
  if (name.ends_with("_s")) {
    name.resize(name.size() - 2);
  }
  std::ranges::replace(name, '_', ' ');
  return capitalised(std::move(name));
}

/// Whether `wanted` is the fact's value, or one of a list of values that commas separate.
bool has_value(const Fact& fact, std::string_view wanted) {
  return (',' + text_of_fact(fact) + ',').find(fmt::format(",{},", wanted)) != std::string::npos;
}

/// What stands for "name", "name|noun" or "name=value". Nothing if the pattern does not apply.
std::optional<std::string> fill_field(const Fact& fact, std::string_view rest) {
  if (rest.starts_with('=')) {
    return has_value(fact, rest.substr(1)) ? std::optional<std::string>("") : std::nullopt;
  }
  if (const auto* count = std::get_if<std::uint64_t>(&fact.value); count && !rest.empty()) {
    return format_count(*count, rest.substr(1));
  }
  std::string text = text_of_fact(fact);
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

struct Accounted {
  std::set<const Fact*> stated;
  std::set<const Fact*> ruling_out;  ///< They are empty, or lack the value that a pattern asks for.
};

std::optional<std::string> fill_pattern(std::string_view pattern, const std::vector<Fact>& facts,
                                        Accounted& accounted) {
  std::string sentence;
  std::vector<const Fact*> used;
  for (std::size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const std::size_t close = pattern.find('}');
    const std::string_view field = pattern.substr(open + 1, close - open - 1);
    const std::string_view name = field.substr(0, field.find_first_of("|="));
    const auto fact = std::ranges::find(facts, name, &Fact::name);
    if (fact == facts.end()) {
      return std::nullopt;
    }
    const std::optional<std::string> text = fill_field(*fact, field.substr(name.size()));
    if (!text) {
      accounted.ruling_out.insert(&*fact);
      return std::nullopt;
    }
    used.push_back(&*fact);
    sentence.append(pattern.substr(0, open)).append(*text);
    pattern.remove_prefix(close + 1);
  }
  if (std::ranges::all_of(used,
                          [&](const Fact* fact) { return accounted.stated.contains(fact); }) &&
      used.size() > 1) {
    return std::nullopt;
  }
  accounted.stated.insert(used.begin(), used.end());
  return sentence.append(pattern);
}

}  // namespace

std::vector<std::string> evidence_sentences(const FindingText& finding) {
  std::vector<std::string> sentences;
  Accounted accounted;
  for (const std::string_view pattern : finding.patterns) {
    if (std::optional<std::string> sentence = fill_pattern(pattern, finding.evidence, accounted)) {
      sentences.push_back(std::move(*sentence));
    }
  }
  for (const Fact& fact : finding.evidence) {
    if (!accounted.stated.contains(&fact) && !accounted.ruling_out.contains(&fact)) {
      sentences.push_back(fmt::format("{}: {}.", heading_of_fact(fact.name), text_of_fact(fact)));
    }
  }
  return sentences;
}

std::vector<Table> evidence_tables(const FindingText& finding, std::size_t most_rows) {
  std::vector<Table> tables;
  for (const FactTable& source : finding.tables) {
    Table& table = tables.emplace_back();
    for (const std::vector<Fact>& facts : source.rows) {
      std::vector<std::string> cells;
      table.header.clear();
      for (const Fact& fact : facts) {
        table.header.push_back(heading_of_fact(fact.name));
        cells.push_back(text_of_fact(fact));
        if (std::holds_alternative<std::string>(fact.value)) {
          table.text_columns = cells.size();
        }
      }
      add_row(table, most_rows, std::move(cells));
    }
  }
  return tables;
}

}  // namespace landfall::report
