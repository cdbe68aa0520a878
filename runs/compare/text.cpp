#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analysis/thresholds.hpp"
#include "model/wording.hpp"
#include "report/text/circumstances.hpp"
#include "report/text/page.hpp"
#include "report/text/phrases.hpp"
#include "report/text/report.hpp"
#include "report/text/scaling.hpp"
#include "report/text/verdict.hpp"
#include "runs/compare/outputs.hpp"
#include "runs/repeats.hpp"

namespace landfall::runs::compare {
namespace {

using model::format_count;
using model::format_duration;
using model::format_percent;
using model::Seconds;

/// "12% more"
std::string more_or_less(double change) {
  return format_percent(std::abs(change)) + (change < 0 ? " less" : " more");
}

std::string interval_text(Interval interval) {
  const std::string low = more_or_less(interval.low);
  const std::string high = more_or_less(interval.high);
  return low == high ? low + " time" : fmt::format("between {} and {} time", low, high);
}

std::string names_of(const Side& side) {
  return side.front().name +
         (side.size() > 1 ? " and " + format_count(side.size() - 1, "repeat") : "");
}

Seconds mean_by_machine(const Side& side) {
  return Seconds(mean_of(seconds_of(side)) - mean_of(seconds_of(side, 1)));
}

/// "other work had its CPUs, and n005 was slow"
std::string causes_in_machine(const Check& check) {
  bool lacked_cpu = false;
  std::set<std::string> hosts;
  for (const Side* side : {&check.a, &check.b}) {
    for (const TimedRun& run : *side) {
      lacked_cpu |= run.without_cpu > analysis::trifling_share / 2 * run.time;
      hosts.insert(run.slow_hosts.begin(), run.slow_hosts.end());
    }
  }
  std::vector<std::string> causes;
  if (lacked_cpu || hosts.empty()) {
    causes.emplace_back("other work had the CPUs");
  }
  if (!hosts.empty()) {
    causes.push_back(hosts.size() == 1
                         ? *hosts.begin() + " or its link was slow"
                         : format_count(hosts.size(), "host") + " or their links were slow");
  }
  return report::joined(causes, ", and ");
}

std::string machine_sentence(const Check& check) {
  const auto share_of = [](const Side& side) {
    const Seconds time = mean_by_machine(side);
    return time > Seconds::zero() ? "about " + format_duration(time) : "nothing";
  };
  const double change = check.change.value_or(0);
  return fmt::format(
      "The machine took {} from B and {} from A{}: {}. Without that, B takes about {}{}.",
      share_of(check.b), share_of(check.a), check.has_repeats() ? " on average" : "",
      causes_in_machine(check),
      std::abs(change) < report::least_share_printed ? "as long as A"
                                                     : more_or_less(change) + " time",
      check.answer == Answer::machine ? ", but that estimate is too rough to judge by" : "");
}

/// "A's runs differ by 2.1% and B's by 3%"
std::string spread_clause(const Check& check) {
  const std::string of_a = format_percent(spread_of(seconds_of(check.a, 1)));
  const std::string of_b = format_percent(spread_of(seconds_of(check.b, 1)));
  if (check.a.size() == 1 || check.b.size() == 1) {
    return check.a.size() == 1 ? "B's runs differ by " + of_b : "A's runs differ by " + of_a;
  }
  return fmt::format("A's runs differ by {} and B's by {}", of_a, of_b);
}

std::string spread_sentence(const Check& check, Interval interval) {
  return fmt::format(
      "{}{}, so with {} confidence B takes {}{}.",
      check.machine_took_part() ? "Apart from the machine, " : "", spread_clause(check),
      format_percent(confidence_of_interval), interval_text(interval),
      interval.low <= 0 && interval.high >= 0 ? ": these runs do not show a change" : "");
}

std::string verdict_on(const Result& result) {
  const Check& check = result.check;
  if (!check.has_repeats()) {
    return report::verdict(result.a.figures.run(), result.b.figures.run());
  }
  const bool are_whole = std::ranges::none_of(check.a, &TimedRun::is_incomplete) &&
                         std::ranges::none_of(check.b, &TimedRun::is_incomplete);
  std::string text = report::verdict(Seconds(mean_of(seconds_of(check.a))),
                                     Seconds(mean_of(seconds_of(check.b))), are_whole);
  return text.insert(text.size() - 1, ", on average");
}

report::Table table_of_runs(const Check& check) {
  report::Table table{.header = {"Runs", "Time"}};
  const bool shows_machine = check.machine_took_part();
  if (shows_machine) {
    table.header.insert(table.header.end(), {"Without a CPU", "Slow hosts", "The rest"});
  }
  const auto cell = [](Seconds time) {
    return report::time_cell(std::chrono::round<model::Duration>(time));
  };
  for (const auto& [letter, side] : {std::pair("A: ", &check.a), std::pair("B: ", &check.b)}) {
    for (const TimedRun& run : *side) {
      std::vector<std::string> row{letter + run.name, cell(run.time)};
      if (shows_machine) {
        row.insert(row.end(), {run.without_cpu ? cell(*run.without_cpu) : "unknown",
                               cell(run.by_slow_hosts), cell(run.time - run.by_machine())});
      }
      add_elidable_row(table, report::all_rows, std::move(row));
    }
  }
  return table;
}

/// One for each change in the findings. Empty where the figures can word them.
std::vector<std::string> saved_titles(const Result& result) {
  std::vector<std::string> titles;
  if (result.a.saved && result.b.saved) {
    for (const analysis::FindingChange& change : result.comparison.findings) {
      titles.push_back(change.b ? result.b.saved->findings[*change.b].title
                                : result.a.saved->findings[change.a.value_or(0)].title);
    }
  }
  return titles;
}

void add_caveats_on_repeats(const Check& check, std::vector<std::string>& sentences) {
  for (const Side* side : {&check.a, &check.b}) {
    for (auto run = side->begin(); run != side->end(); ++run) {
      if (run->is_excerpt) {
        sentences.push_back(run->name + " covers only a part of its run.");
      }
      if (run == side->begin()) {
        continue;
      }
      if (run->is_incomplete) {
        sentences.push_back(run->name + " is incomplete: its time is a lower bound.");
      }
      if (const auto same = std::ranges::find(side->begin(), run, run->time, &TimedRun::time);
          same != run) {
        sentences.push_back(
            fmt::format("{} takes exactly as long as {}. If it is the same run, the spread is too "
                        "small.",
                        run->name, same->name));
      }
    }
  }
}

}  // namespace

std::vector<std::string> caveats(const Result& result) {
  const Check& check = result.check;
  std::vector<std::string> sentences;
  if (check.change &&
      (check.machine_took_part() || (check.limit && check.answer == Answer::machine))) {
    sentences.push_back(machine_sentence(check));
  }
  if (check.interval) {
    sentences.push_back(spread_sentence(check, *check.interval));
  }
  add_caveats_on_repeats(check, sentences);
  for (std::string& sentence :
       report::caveats(result.a.figures.run(), result.b.figures.run(), result.comparison)) {
    sentences.push_back(std::move(sentence));
  }
  for (const Subject* subject : {&result.a, &result.b}) {
    if (subject->saved && subject->saved->has_merged_rows) {
      sentences.push_back(fmt::format(
          "The summary of {} has its minor call paths and functions only as sums, so one "
          "may seem to be absent.",
          subject->name));
    }
  }
  return sentences;
}

std::string reason_for(const Check& check) {
  const std::string limit = fmt::format("the limit of {:g}%", 100 * check.limit.value_or(0));
  const double change = check.change.value_or(0);
  switch (check.answer) {
    case Answer::no_time:
      return "cannot tell, since " + check.run_at_fault + " has no time between Init and Finalize";
    case Answer::incomplete:
      return "cannot tell, since " + check.run_at_fault + " is incomplete";
    case Answer::excerpt:
      return "cannot tell, since " + check.run_at_fault + " covers only a part of its run";
    case Answer::machine:
      return fmt::format(
          "cannot tell, since {}: B takes {} time as measured, and about {} without what the "
          "machine took, against {}; run again",
          causes_in_machine(check), more_or_less(check.measured_change.value_or(0)),
          more_or_less(change), limit);
    case Answer::spread:
      return fmt::format(
          "cannot tell from this spread, since {}: B takes {}, against {}; add more runs",
          spread_clause(check), interval_text(check.interval.value_or(Interval())), limit);
    default:
      return fmt::format("{} {} {:.1f}% {} time than {}{}, {} {}", names_of(check.b),
                         check.b.size() > 1 ? "take" : "takes", 100 * std::abs(change),
                         change < 0 ? "less" : "more", names_of(check.a),
                         check.machine_took_part() ? " without what the machine took" : "",
                         check.answer == Answer::slower ? "over" : "within", limit);
  }
}

std::string text_of(const Result& result, const report::TextStyle& style) {
  constexpr std::size_t usual_rows = 6;
  const analysis::AnalysedRun a = result.a.figures.run();
  const analysis::AnalysedRun b = result.b.figures.run();
  const analysis::Comparison& comparison = result.comparison;
  const Check& check = result.check;
  report::TextPage page(style);
  page.paragraph(fmt::format("{} ({})", result.a.name, report::headline(a)), "A: ");
  page.paragraph(fmt::format("{} ({})", result.b.name, report::headline(b)), "B: ");
  page.heading(verdict_on(result));
  if (comparison.scaling) {
    page.paragraph(report::scaling_text(*comparison.scaling));
  }
  for (const std::string& sentence : caveats(result)) {
    page.paragraph(sentence);
  }
  if (!check.has_repeats() && !comparison.scaling) {
    page.paragraph(
        "One run a side shows no spread: add repeats with --also-before and --also-after.");
  }
  if (analysis::records_settings(a.trace.run) && analysis::records_settings(b.trace.run) &&
      comparison.settings.empty() &&
      report::changed_circumstances(a.trace, b.trace, comparison).empty()) {
    page.paragraph(
        "No recorded setting, library, placement or binding differs. The program's arguments and "
        "input are not recorded.");
  }
  if (check.has_repeats()) {
    page.table(table_of_runs(check));
    page.empty_line();
    page.paragraph("The tables below compare the first run of each side.");
  }
  for (const report::Table& table : report::changes(
           a, b, comparison, style.all ? report::all_rows : usual_rows, saved_titles(result))) {
    page.table(table);
  }
  return page.text();
}

}  // namespace landfall::runs::compare
