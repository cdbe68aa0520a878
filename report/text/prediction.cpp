#include "report/text/prediction.hpp"

#include <fmt/format.h>

#include <array>

#include "analysis/rates.hpp"
#include "model/command_line.hpp"
#include "model/wording.hpp"
#include "report/text/page.hpp"
#include "report/text/phrases.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;

struct WordsForChange {
  std::string phrase;
  std::string option;
};

std::vector<WordsForChange> words_for(const WhatIf& what_if) {
  std::vector<WordsForChange> words;
  const auto add = [&](bool wanted, WordsForChange change) {
    if (wanted) {
      words.push_back(std::move(change));
    }
  };
  add(what_if.balanced, {"even work", "--balanced"});
  add(what_if.ideal_network, {"an ideal network", "--ideal-network"});
  add(what_if.async_progress, {"transfers that never stall", "--async-progress"});
  add(what_if.buffered_sends, {"sends that never wait", "--buffered-sends"});
  for (const auto& [function, factor] : what_if.faster) {
    words.push_back({fmt::format("{} {:g} times as fast", function, factor),
                     "--faster " + shell_word(fmt::format("{}={:g}", function, factor))});
  }
  add(what_if.added_latency > Duration::zero(),
      {format_duration(what_if.added_latency) + " more latency",
       fmt::format("--add-latency {:g}us", in_seconds(what_if.added_latency) * 1e6)});
  return words;
}

/// In the order of Caveat.
constexpr std::array caveat_sentences{
    "The run is incomplete. The prediction covers what was recorded, and a call that never "
    "returned keeps its length, unless it is a send too small to need its receive.",
    "Some ranks are not selected. A call that may have waited for one of them keeps its length.",
    "Much of the waiting ends with whichever request or lock comes first. The replay keeps the "
    "order that this run had, so a real gain may be larger.",
    "Much of the waiting is done by polling. The replay takes a run of polls for a wait, although "
    "the program may work between them.",
    "Several threads of a rank call MPI. The trace does not show when they wait for each other, so "
    "only the main thread ends the run.",
    "Much time is in calls whose peers the trace does not show. It stays as it was.",
    "The ranks competed for CPUs. Their waits for one stay as they were, and ranks that now take "
    "turns might compete more.",
    "By the ranks' clocks, some messages arrive before they were sent. The replay does not wait "
    "for those.",
    "Without exact completion times the trace does not show every stall, so transfers that never "
    "stall may gain more.",
    "The trace has no samples. A function is made faster only where it encloses MPI calls."};
static_assert(caveat_sentences.size() == static_cast<std::size_t>(Caveat::no_samples) + 1);

std::string signed_change(Duration from, Duration to) {
  const Duration size = std::chrono::abs(to - from);
  return size == Duration::zero() || share(size, from) < 0.0005  // It would read "-0.0%".
             ? "-"
             : fmt::format("{}{}", to < from ? '-' : '+', format_percent(share(size, from)));
}

}  // namespace

std::string describe(const WhatIf& what_if) {
  const std::vector<WordsForChange> words = words_for(what_if);
  std::string text = words.empty() ? "with nothing changed" : "with ";
  for (std::size_t at = 0; at < words.size(); ++at) {
    text += (at == 0 ? "" : at + 1 == words.size() ? " and " : ", ") + words[at].phrase;
  }
  return text;
}

std::string options_of(const WhatIf& what_if) {
  std::string text;
  for (const WordsForChange& change : words_for(what_if)) {
    text += (text.empty() ? "" : " ") + change.option;
  }
  return text;
}

std::string sentence_on_gain(Duration measured, const Prediction::Case& one) {
  const Duration size = std::chrono::abs(one.time - measured);
  const std::string change =
      size == Duration::zero()
          ? "the same"
          : fmt::format("{} ({}) {}", format_duration(size), format_percent(share(size, measured)),
                        one.time < measured ? "less" : "more");
  return fmt::format("{}, the run would take about {} instead of {}: {}.",
                     capitalised(describe(one.what_if)), format_duration(one.time),
                     format_duration(measured), change);
}

std::vector<std::string> caveats(const Prediction& prediction) {
  std::vector<std::string> sentences;
  sentences.reserve(prediction.caveats.size());
  for (const Caveat caveat : prediction.caveats) {
    sentences.emplace_back(caveat_sentences.at(static_cast<std::size_t>(caveat)));
  }
  return sentences;
}

Table table_of_cases(const Prediction& prediction) {
  Table table{.header = {"From MPI_Init to MPI_Finalize", "Options", "Time", "Change"},
              .text_columns = 2,
              .rows = {{"As measured", "", format_duration(prediction.measured), ""}}};
  for (const auto& [what_if, time] : prediction.cases) {
    table.rows.push_back({capitalised(describe(what_if)), options_of(what_if),
                          format_duration(time), signed_change(prediction.measured, time)});
  }
  return table;
}

std::string prediction_text(const AnalysedRun& run, const Prediction& prediction,
                            const TextStyle& style) {
  TextPage page(style);
  page.heading(headline(run));
  if (run.trace.gap) {
    page.paragraph(gap_notice(run.trace));
  }
  if (prediction.cases.size() == 1) {
    page.paragraph(sentence_on_gain(prediction.measured, prediction.cases.front()));
  } else {
    page.table(table_of_cases(prediction));
  }
  if (!prediction.caveats.empty()) {
    page.heading("What weakens this");
    for (const std::string& sentence : caveats(prediction)) {
      page.paragraph(sentence, "  - ");
    }
  }
  return page.text();
}

}  // namespace landfall::report
