#include "runs/scale/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/thresholds.hpp"
#include "model/wording.hpp"
#include "report/text/phrases.hpp"
#include "report/text/verdict.hpp"
#include "runs/repeats.hpp"
#include "runs/scale/forecast.hpp"

namespace landfall::runs::scale {
namespace {

using analysis::ledger::Heading;
using model::format_count;
using model::format_duration;
using model::format_percent;
using model::Seconds;
using report::Table;

std::string ranks_text(std::size_t ranks) {
  return format_count(ranks, "rank");
}

/// Three significant digits, and never an exponent.
std::string figure_text(double value) {
  constexpr double least_without_decimals = 100;
  if (value >= least_without_decimals) {
    return format_count(static_cast<std::uint64_t>(std::llround(value)));
  }
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string range_of(const Estimate& estimate) {
  return format_duration(estimate.low) + " to " + format_duration(estimate.high);
}

std::string fastest_sentence(const Study& study) {
  const Point& fastest = study.fastest();
  const std::string time =
      format_duration(fastest.estimate.time) + (fastest.is_measured ? "" : ", predicted");
  if (&fastest == &study.curve.back()) {
    return fmt::format("It still gets faster up to {} ({}).", ranks_text(fastest.ranks), time);
  }
  const Point& next = *(&fastest + 1);
  const bool may_tie = !next.is_measured && next.estimate.low < fastest.estimate.time;
  return fmt::format(
      "It is fastest on {} ({}){}.", ranks_text(fastest.ranks), time,
      may_tie ? fmt::format(", though {} may be as fast", format_count(next.ranks)) : "");
}

std::string efficient_sentence(const Study& study) {
  const Point& largest = study.largest_efficient();
  const std::string least = format_percent(study.least_efficiency);
  if (largest.ranks == study.sizes.front().ranks) {
    return fmt::format("Its efficiency falls below {} at the first size above {}.", least,
                       ranks_text(largest.ranks));
  }
  return fmt::format("It stays at least {} efficient up to {} ({}{}){}.", least,
                     ranks_text(largest.ranks), format_percent(largest.efficiency),
                     largest.is_measured ? "" : ", predicted",
                     &largest == &study.curve.back() ? ", the largest size here" : "");
}

std::string growth_clause(const Limit& limit) {
  if (!limit.per_doubling) {
    return "which only the largest size has";
  }
  const double change = *limit.per_doubling - 1;
  if (std::abs(change) < analysis::large_share) {
    return "which takes about as long on any number of ranks";
  }
  return change > 0 ? fmt::format("which takes {:.1f} times as long whenever the ranks double",
                                  *limit.per_doubling)
                    : fmt::format("which falls by only {} whenever the ranks double",
                                  format_percent(-change));
}

std::string limit_sentence(const Study& study) {
  const Size& largest = study.sizes.back();
  if (study.limits.empty()) {
    return fmt::format("Up to {}, no single part of the code loses {} of the run to scaling.",
                       ranks_text(largest.ranks), format_percent(analysis::least_share_of_cause));
  }
  const Limit& limit = study.limits.front();
  return fmt::format("The greatest limit is {}, {}: on {} it loses {} of the run.",
                     limit_name(limit), growth_clause(limit), ranks_text(largest.ranks),
                     format_percent(limit.lost / largest.time()));
}

/// "32 and 64 ranks", of the sizes whose typical run meets the condition. Empty for none.
template <class Condition>
std::string sizes_where(const Study& study, Condition holds) {
  std::vector<std::string> sizes;
  std::size_t last = 0;
  for (const Size& size : study.sizes) {
    if (holds(size)) {
      sizes.push_back(format_count(size.ranks));
      last = size.ranks;
    }
  }
  if (sizes.size() < 2) {
    return sizes.empty() ? "" : ranks_text(last);
  }
  sizes.pop_back();
  return report::joined(sizes) + " and " + ranks_text(last);
}

void add_caveats_on_sizes(const Study& study, std::vector<std::string>& sentences) {
  const auto add = [&](auto holds, std::string_view what) {
    if (const std::string sizes = sizes_where(study, holds); !sizes.empty()) {
      sentences.push_back(fmt::format("On {}, {}.", sizes, what));
    }
  };
  add([](const Size& size) { return spread_of(size.seconds()) >= analysis::large_share; },
      "repeated runs differ by a tenth or more");
  add(
      [](const Size& size) {
        const auto& ledger = size.typical().summary.ledger;
        return ledger && ledger->share_of(Heading::without_cpu) >= analysis::large_share;
      },
      "the ranks lacked a CPU for a tenth of the time or more, so these figures describe a crowded "
      "machine");
  add(
      [](const Size& size) {
        return std::ranges::any_of(size.typical().summary.findings, [](const Finding& finding) {
          return !finding.culprit_hosts.empty();
        });
      },
      "a slow host or link lengthened the run: `landfall summary` names it");
  add([](const Size& size) { return size.typical().summary.is_excerpt; },
      "the summary covers only a part of the run");
  add([](const Size& size) { return size.typical().summary.has_gap; },
      "the record has a gap, which the time covers and the other figures do not");
  add([](const Size& size) { return !size.typical().summary.ledger; },
      "the summary is from a release without the ledger, so the cores and phases are not known");
}

void add_caveats_on_differences(const Study& study, std::vector<std::string>& sentences) {
  std::set<std::uint64_t> steps;
  std::set<std::string> markers;
  std::set<long> cores_of_a_rank;
  for (const Size& size : study.sizes) {
    for (const Run& run : size.runs) {
      if (run.summary.steps) {
        steps.insert(run.summary.steps->count);
        markers.insert(run.summary.steps->marker);
      }
      if (const std::optional<double> cores = run.cores()) {
        cores_of_a_rank.insert(std::lround(*cores / static_cast<double>(size.ranks)));
      }
    }
  }
  if (steps.size() > 1 && markers.size() == 1) {
    sentences.push_back(
        fmt::format("The runs have from {} to {} steps, and are compared by their whole times.",
                    format_count(*steps.begin()), format_count(*steps.rbegin())));
  }
  if (cores_of_a_rank.size() > 1) {
    sentences.push_back(fmt::format(
        "The runs hold from {} to {} cores for each rank, and their efficiency counts only ranks.",
        *cores_of_a_rank.begin(), *cores_of_a_rank.rbegin()));
  }
}

std::string core_hours_cell(const Point& point) {
  return point.core_hours ? figure_text(*point.core_hours) : "unknown";
}

const char* speed_up_title(const Study& study) {
  return study.problem == Problem::fixed ? "Speed-up" : "Scaled speed-up";
}

Table measured_table(const Study& study) {
  Table table{.header = {"Ranks", "Runs", "Time", "Spread", speed_up_title(study), "Efficiency",
                         "Core-hours"}};
  for (const Size& size : study.sizes) {
    const Point& point = *std::ranges::find(study.curve, size.ranks, &Point::ranks);
    table.rows.push_back(
        {format_count(size.ranks), format_count(size.runs.size()), format_duration(size.time()),
         size.runs.size() > 1 ? format_percent(spread_of(size.seconds())) : "-",
         figure_text(point.speed_up), format_percent(point.efficiency), core_hours_cell(point)});
  }
  return table;
}

Table predicted_table(const Study& study) {
  Table table{.header = {"Predicted ranks", "Time", "Nine times in ten", speed_up_title(study),
                         "Efficiency", "Core-hours"}};
  for (const Point& point : study.curve) {
    if (!point.is_measured) {
      table.rows.push_back({format_count(point.ranks), format_duration(point.estimate.time),
                            range_of(point.estimate), figure_text(point.speed_up),
                            format_percent(point.efficiency), core_hours_cell(point)});
    }
  }
  return table;
}

/// It has a column for each size.
Table table_by_size(const Study& study, const std::string& title) {
  Table table{.header = {title}};
  for (const Size& size : study.sizes) {
    table.header.push_back(&size == &study.sizes.front() ? ranks_text(size.ranks)
                                                         : format_count(size.ranks));
  }
  return table;
}

/// `cell` gives an empty text for a size that lacks the figure. A row that all lack is left out.
template <class Cell>
void add_row_by_size(Table& table, const Study& study, std::string name, std::size_t most_rows,
                     Cell cell) {
  std::vector<std::string> row{std::move(name)};
  bool has_any = false;
  for (const Size& size : study.sizes) {
    const std::string text = cell(size);
    has_any |= !text.empty();
    row.push_back(text.empty() ? "-" : text);
  }
  if (has_any) {
    add_elidable_row(table, most_rows, std::move(row));
  }
}

Table factors_table(const Study& study) {
  Table table = table_by_size(study, "POP's factors");
  const auto add = [&](const char* name, double Factors::*factor) {
    add_row_by_size(table, study, name, report::all_rows, [factor](const Size& size) {
      const std::optional<Factors>& factors = size.typical().summary.factors;
      return factors ? format_percent((*factors).*factor) : "";
    });
  };
  add_row_by_size(table, study, "computation scaling", report::all_rows, [&](const Size& size) {
    const std::optional<double> scaling = study.computation_scaling(size);
    return scaling ? format_percent(*scaling) : "";
  });
  add("parallel efficiency", &Factors::parallel);
  add("  load balance", &Factors::load_balance);
  add("  communication", &Factors::communication);
  add("    serialisation", &Factors::serialisation);
  add("    transfer", &Factors::transfer);
  return table;
}

Table limits_table(const Study& study, std::size_t most_rows) {
  Table table = table_by_size(study, "Limits");
  table.header.insert(table.header.end(), {"Per doubling", "Lost"});
  for (const Limit& limit : study.limits) {
    std::vector<std::string> row{limit_name(limit)};
    for (const Seconds time : limit.times) {
      row.push_back(report::time_cell(std::chrono::round<model::Duration>(time)));
    }
    row.push_back(limit.per_doubling ? fmt::format("x {:.2f}", *limit.per_doubling) : "-");
    row.push_back(format_percent(limit.lost / study.sizes.back().time()));
    add_row(table, most_rows, std::move(row));
  }
  return table;
}

Table ledger_table(const Study& study) {
  Table table = table_by_size(study, "The cores' time");
  for (const Heading heading : analysis::ledger::headings) {
    add_row_by_size(table, study, report::name_of(heading), report::all_rows,
                    [heading](const Size& size) {
                      const auto& ledger = size.typical().summary.ledger;
                      const double share = ledger ? ledger->share_of(heading) : 0;
                      return share >= report::least_share_printed ? format_percent(share) : "";
                    });
  }
  return table;
}

Table phases_table(const Study& study, std::size_t most_rows) {
  Table table = table_by_size(study, "Phases, per rank");
  for (const Phase& phase : study.sizes.back().typical().summary.phases) {
    add_row_by_size(table, study, phase.name, most_rows, [&phase](const Size& size) {
      const std::vector<Phase>& phases = size.typical().summary.phases;
      const auto same = std::ranges::find(phases, phase.name, &Phase::name);
      return same == phases.end() ? ""
                                  : format_duration(same->time / static_cast<double>(size.ranks));
    });
  }
  return table;
}

}  // namespace

std::string headline(const Study& study) {
  std::size_t runs = 0;
  for (const Size& size : study.sizes) {
    runs += size.runs.size();
  }
  const std::string program = study.program();
  return fmt::format("{}{} on {}{}", program.empty() ? "" : program + ": ",
                     format_count(runs, "run"),
                     study.sizes.size() > 1 ? format_count(study.sizes.front().ranks) + " to " : "",
                     ranks_text(study.sizes.back().ranks));
}

std::string verdict(const Study& study) {
  if (study.sizes.size() == 1) {
    return "One size shows no scaling: add runs on other numbers of ranks.";
  }
  return (study.problem == Problem::fixed ? fastest_sentence(study) + ' ' : "") +
         efficient_sentence(study) + ' ' + limit_sentence(study);
}

std::string problem_text(const Study& study) {
  if (study.sizes.size() == 1) {
    return "";
  }
  const bool is_fixed = study.problem == Problem::fixed;
  std::string text = fmt::format(
      "The problem is {}{}", study.problem_is_clear && !study.problem_was_given ? "" : "taken as ",
      is_fixed ? "fixed (strong scaling)" : "one that grows with the ranks (weak scaling)");
  if (study.work_per_doubling) {
    text += fmt::format(": twice the ranks compute {:.2f} times as much in all",
                        *study.work_per_doubling);
  }
  if (!study.problem_is_clear && !study.problem_was_given) {
    text += fmt::format(". If it {}, give --problem {}", is_fixed ? "grows" : "is fixed",
                        is_fixed ? "growing" : "fixed");
  }
  return text + fmt::format(". Speed-up and efficiency are against {}.",
                            ranks_text(study.sizes.front().ranks));
}

std::vector<std::string> caveats(const Study& study) {
  std::vector<std::string> sentences;
  sentences.reserve(study.left_out.size());
  for (const std::string& name : study.left_out) {
    sentences.push_back(name + " is left out, since it is incomplete.");
  }
  add_caveats_on_sizes(study, sentences);
  add_caveats_on_differences(study, sentences);
  if (!study.curve.back().is_measured &&
      study.sizes.back().typical().summary.job.hosts.size() == 1) {
    sentences.emplace_back(
        "The largest run was on one host, so the prediction and its range know nothing of a "
        "network.");
  }
  return sentences;
}

std::string refusal_text(const Study& study) {
  if (!study.refusal) {
    return "";
  }
  std::string sizes = sizes_where(study, [](const Size& /*size*/) { return true; });
  if (!study.left_out.empty()) {
    sizes += fmt::format(" (without the incomplete {})", report::joined(study.left_out));
  }
  if (*study.refusal == Refusal::too_few_sizes) {
    return fmt::format(
        "a prediction needs runs on at least {} numbers of ranks, and these are on {}", least_sizes,
        sizes);
  }
  if (*study.refusal == Refusal::sizes_too_close) {
    return fmt::format(
        "a prediction needs a largest run with at least {:g} times the ranks of the smallest, and "
        "these are on {}",
        least_span, sizes);
  }
  const auto [fewest, most] = reach_of(study.sizes);
  return fmt::format(
      "runs on {} can predict from {} to {}, but not {}; measure a size nearer to it", sizes,
      format_count(fewest), ranks_text(most), format_count(study.refused_ranks.front()));
}

std::string limit_name(const Limit& limit) {
  const std::string& function = limit.function;
  const std::string code = limit.call.empty() ? function
                           : function.empty() ? limit.call
                                              : limit.call + " under " + function;
  if (limit.heading == Heading::waiting) {
    return "waiting for " + (!limit.call.empty() ? code
                             : code.empty()      ? "other ranks' computing"
                                                 : "computing in " + code);
  }
  return report::name_of_loss(limit.heading) + (code.empty() ? "" : " in " + code);
}

std::vector<Table> tables(const Study& study, std::size_t most_rows) {
  return {measured_table(study), predicted_table(study), limits_table(study, most_rows),
          factors_table(study),  ledger_table(study),    phases_table(study, most_rows)};
}

}  // namespace landfall::runs::scale
