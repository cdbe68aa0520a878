// The findings that rest on samples: idle cores, uneven tasks, and the cost of MPI's bindings.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/rates.hpp"
#include "analysis/thresholds.hpp"
#include "model/function_names.hpp"
#include "report/findings/kinds.hpp"
#include "report/text/computing.hpp"
#include "report/text/site_names.hpp"

namespace landfall::report {
namespace {

using namespace model;
using namespace analysis;
using findings::IdleCores;

std::string name_of_code(const Trace& trace, SiteId function) {
  return function.valid() ? code_name(trace.definitions.sites[function]) : "unknown code";
}

/// "boundary (half.c:19)"
std::string code_with_line(const Trace& trace, SiteId function) {
  const bool has_line = function.valid() && !trace.definitions.sites[function].file.empty();
  return name_of_code(trace, function) +
         (has_line ? " (" + trace.definitions.sites[function].place() + ')' : "");
}

std::string count_of_cores(double cores) {
  return fmt::format("{:.{}f}", cores,
                     cores < 10 && std::abs(cores - std::round(cores)) >= 0.05 ? 1 : 0);
}

/// "boundary (half.c:19) for 1.2 s and setup for 300 ms", with the mean times on a rank.
std::string list_of_code(const Trace& trace, const Finding& finding, const IdleCores& idle) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string> items;
  for (const IdleCores::Code& code : idle.code) {
    if (items.size() < most_named && !is_negligible(code.length, idle.code.front().length)) {
      items.push_back(fmt::format("{} for {}", code_with_line(trace, code.function),
                                  format_duration(code.length / std::ssize(finding.ranks))));
    }
  }
  return joined(items);
}

void word_team(const Trace& trace, const Finding& finding, const IdleCores& idle,
               FindingText& text) {
  const IdleCores::Code& worst = idle.code.front();
  const std::string function = name_of_code(trace, worst.function);
  const double threads = idle.cores / static_cast<double>(finding.ranks.size());
  if (idle.why == IdleCores::Why::serial_part) {
    text.title = "One thread works alone in " + function;
    text.summary = fmt::format(
        "A rank has {} threads, but only one of them works in {}. The others spin or sleep "
        "meanwhile.",
        count_of_cores(threads), list_of_code(trace, finding, idle));
    text.advice = fmt::format(
        "Have all threads share the work in {}. If that cannot be done, use more ranks with fewer "
        "threads each.",
        function);
    text.on_gain = "if all threads shared that work";
    return;
  }
  text.title = "The threads have uneven work in " + function;
  text.summary = fmt::format(
      "Threads wait for each other in {}. In {}, the main thread works for {} of the time, and the "
      "others for {}.",
      list_of_code(trace, finding, idle), function,
      format_percent(share(worst.main_at_work, worst.length)),
      format_percent(std::min(1.0, share(worst.others_at_work, worst.length) / (threads - 1))));
  text.advice = fmt::format(
      "Deal the iterations of {} out more evenly, as schedule(dynamic) or schedule(guided) does. "
      "If its regions are very short or take locks, make them fewer and larger instead.",
      function);
  text.on_gain = "if the threads had equal work";
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const IdleCores& idle) {
  constexpr std::array reasons{"serial_part", "uneven_threads", "no_threads", "sleeping_rank"};
  FindingText text{
      .evidence = {{"why", std::string(reasons.at(static_cast<std::size_t>(idle.why)))},
                   {"cores", idle.cores},
                   {"busy_cores", idle.busy_cores}},
      .tables = {{"code"}}};
  for (const IdleCores::Code& code : idle.code) {
    text.tables.front().rows.push_back(
        {{"function", name_of_code(trace, code.function)}, {"total_s", code.length}});
  }
  if (idle.why == IdleCores::Why::no_threads) {
    const std::string code = list_of_code(trace, finding, idle);
    text.title =
        fmt::format("{} of {} cores are never used", count_of_cores(idle.cores - idle.busy_cores),
                    count_of_cores(idle.cores));
    text.summary = fmt::format(
        "{} {} given {} cores, but only {} of those run a rank or a thread.{}",
        capitalised(format_ranks(finding.ranks)), finding.ranks.size() > 1 ? "were" : "was",
        count_of_cores(idle.cores), count_of_cores(idle.busy_cores),
        code.empty() ? "" : " Meanwhile a rank runs " + code + '.');
    text.advice =
        "Start a rank for each core or, if the program has threads, set OMP_NUM_THREADS to the "
        "cores of a rank. If the cores are left free for their memory or for other steps, all is "
        "well; otherwise ask for fewer.";
    text.on_gain = "if the work were spread over all of those cores";
  } else if (idle.why == IdleCores::Why::sleeping_rank) {
    const bool is_one = finding.ranks.size() == 1;
    text.title = fmt::format("{} only {} while the others work",
                             capitalised(format_ranks(finding.ranks)), is_one ? "sleeps" : "sleep");
    text.summary = fmt::format(
        "{} asleep for {}{}, on a core that nothing else uses, and hardly anyone waits for {}.{}",
        is_one ? "It is" : "They are", format_duration(finding.time / std::ssize(finding.ranks)),
        is_one ? "" : " each", is_one ? "it" : "them",
        idle.code.empty()
            ? ""
            : " The sleep is mainly in " + code_with_line(trace, idle.code.front().function) + '.');
    text.advice =
        "A master that only hands out tasks needs no core of its own. Start one more rank on the "
        "same cores (with Open MPI, add --oversubscribe), or let the master do tasks too.";
    text.on_gain = "if those cores did their share of the work";
  } else {
    word_team(trace, finding, idle, text);
  }
  return text;
}

FindingText phrase(const Trace& trace, const Finding& finding, const findings::UnevenTasks& tasks) {
  return {
      .title = "Some workers run out of tasks long before the others",
      .summary = fmt::format(
          "{} computes for {}{}, and {} for only {}. {} between polls for {} meanwhile.",
          capitalised(format_rank(tasks.busiest)), format_duration(tasks.on_busiest),
          tasks.code.empty() ? ""
                             : ", mostly in " + code_with_line(trace, tasks.code.front().function),
          format_rank(tasks.least_busy), format_duration(tasks.on_least_busy),
          capitalised(format_ranks(finding.ranks)) +
              (finding.ranks.size() > 1 ? " sleep" : " sleeps"),
          format_duration(finding.time)),
      .advice = "Hand out smaller tasks or chunks, and the longest ones first.",
      .evidence = {{"most_computing_s", tasks.on_busiest},
                   {"least_computing_s", tasks.on_least_busy}},
      .on_gain = "if the work were even"};
}

FindingText phrase(const Trace& trace, const Finding& finding, const findings::BindingCost& cost) {
  std::vector<std::string> places;
  FactTable table{"code"};
  for (const Occupation& caller : cost.callers) {
    const bool has_name =
        caller.library.valid() && !trace.definitions.sites[caller.library].function.empty();
    places.push_back(fmt::format(
        "{} under {}{}", format_duration(caller.time), code_with_line(trace, caller.site),
        has_name ? ", most of it in " + name_of_code(trace, caller.library) : ""));
    table.rows.push_back(
        {{"function", name_of_code(trace, caller.site)}, {"total_s", caller.time}});
  }
  return {.title = cost.is_python ? "mpi4py's own work, such as pickling, takes much of the run"
                                  : "MPI's bindings and quick queries take much of the run",
          .summary = fmt::format(
              "Samples show {} of the run in MPI's code but outside the calls that move data: {}.",
              format_percent(cost.share_of_run), fmt::join(places, "; ")),
          .advice =
              cost.is_python
                  ? "The lower-case methods pickle what they send. Send NumPy arrays with Send, "
                    "Bcast and the other upper-case ones, and ask for the rank and size only once."
                  : "Ask for the rank, the size and other facts of MPI's once, outside the loop, "
                    "and keep the answers.",
          .evidence = {{"share_of_run", cost.share_of_run}, {"sampled_s", finding.time}},
          .tables = {std::move(table)},
          .on_gain = "if that work took no time"};
}

}  // namespace landfall::report
