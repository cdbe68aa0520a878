// The words for calls that are far slower than comparable ones.
#include <bit>
#include <set>

#include "report/findings/kinds.hpp"

namespace landfall::report {

using namespace model;
using namespace analysis;
using namespace analysis::findings;

namespace {

/// In the order of Contrast.
constexpr std::array contrast_names{"outliers", "cliff", "datatype", "drift", "pair"};

std::string host_of(const Trace& trace, Rank rank) {
  return std::string(trace.definitions.host_name(trace.ranks[rank].placement.host));
}

void word_outliers(const Trace& trace, const SlowerThanSimilar& slow, const std::string& call,
                   FindingText& text) {
  constexpr std::size_t most_times_named = 5;
  std::vector<std::string> times;
  std::set<std::string> hosts;
  FactTable& table = text.tables.emplace_back(FactTable{"outliers"});
  Time covered = Time::min();
  for (const SlowerThanSimilar::Outlier& outlier : slow.outliers) {
    if (4 * outlier.length >= slow.slow) {
      // The sender and the receiver see the same stall, which is listed only once.
      if (outlier.time > covered) {
        times.push_back(fmt::format("{:.3f}s", in_seconds(outlier.time)));
      }
      covered = std::max(covered, outlier.time + outlier.length);
    }
    hosts.insert(host_of(trace, outlier.rank));
    table.rows.push_back({{"begin_s", outlier.time},
                          {"rank", std::uint64_t{outlier.rank.index()}},
                          {"host", host_of(trace, outlier.rank)},
                          {"length_s", outlier.length}});
  }
  hosts.erase("");
  const bool has_more = times.size() > most_times_named;
  times.resize(std::min(times.size(), most_times_named));
  text.title = "A few calls stand still for far longer than the rest";
  text.summary = fmt::format(
      "{} of {} like calls of {} took up to {} after both sides were ready, against a median of "
      "{}. The longest began at {}{}{}.",
      format_count(slow.calls), format_count(slow.among), call, format_duration(slow.slow),
      format_duration(slow.usual), joined(times), has_more ? " and later" : "",
      hosts.empty() ? "" : ", on " + joined({hosts.begin(), hosts.end()}));
  text.advice =
      "Look for what happened at those times: a signal handler or timer of the program, paging, "
      "lost packets, or a daemon on those hosts.";
  text.on_gain = "without those few";
}

void word_cliff(const Trace& trace, const Finding& finding, const SlowerThanSimilar& slow,
                const std::string& call, FindingText& text) {
  const bool read_alike = format_bytes(slow.bytes) == format_bytes(slow.usual_bytes);
  const auto size_text = [read_alike](std::uint64_t bytes) {
    return read_alike ? format_count(bytes, "byte") : format_bytes(bytes);
  };
  const std::string& function = function_of(trace, finding.worst.site);
  if (slow.bytes == slow.usual_bytes) {
    text.title = function + " is far slower for one number of transfers than for another";
    text.summary = fmt::format(
        "{} takes {} for its transfers of {}, but {} for somewhat more or fewer.", call,
        format_duration(slow.slow), format_bytes(slow.bytes), format_duration(slow.usual));
  } else {
    text.title = fmt::format("{} is far slower at {} than at {}", function, size_text(slow.bytes),
                             size_text(slow.usual_bytes));
    text.summary = fmt::format("{} takes {} for transfers of {}, but {} for those of {}.", call,
                               format_duration(slow.slow), size_text(slow.bytes),
                               format_duration(slow.usual), size_text(slow.usual_bytes));
  }
  text.on_gain = "if both sizes went the same way";
  const std::optional<Transport::Limit> eager =
      slow.peer.valid() ? Transport(trace).eager_limit(slow.rank, slow.peer) : std::nullopt;
  if (slow.transfer_kind == TransferKind::collective) {
    text.summary += " A library often changes its algorithm with the size.";
    text.advice = advice_on_algorithm(trace, function_of(trace, finding.worst.site),
                                      trace.definitions.hosts.size() > 1, false);
  } else if (eager && eager->is_exceeded_by(slow.bytes) &&
             !eager->is_exceeded_by(slow.usual_bytes)) {
    text.summary += fmt::format(" The eager limit lies between the two ({}).", describe(*eager));
    const Transport::Limit raised{
        eager->setting,
        std::min(2 * std::bit_ceil(std::min(slow.bytes, eager->highest())), eager->highest())};
    text.advice = "Keep the messages below the limit";
    text.advice += raised.is_exceeded_by(slow.bytes)
                       ? "."
                       : fmt::format(", or raise it: --mca {} {}.", raised.setting, raised.bytes);
    text.evidence.push_back({"setting", eager->setting});
  } else {
    text.summary += " No recorded setting lies between the two.";
    text.advice =
        "Split or pad the transfers to the quicker size, and look for a threshold of the library "
        "or the file system there.";
  }
}

void word_datatype(const SlowerThanSimilar& slow, const std::string& call, FindingText& text) {
  text.title = "A datatype that is not contiguous slows its messages";
  text.summary = fmt::format(
      "{} takes {} for transfers of {} with such a type, on this side or the other. {}", call,
      format_duration(slow.slow), format_bytes(slow.bytes),
      slow.usual_bytes == 0
          ? fmt::format("Contiguous data should need about {}.", format_duration(slow.usual))
          : fmt::format("Contiguous ones of {} take {} in this run.",
                        format_bytes(slow.usual_bytes), format_duration(slow.usual)));
  text.advice =
      "Lay the data out so that it is contiguous, or pack it into a buffer with a loop of your "
      "own, which is often quicker than the library's.";
  text.on_gain = "if the data were contiguous";
}

void word_drift(const SlowerThanSimilar& slow, const std::string& call, FindingText& text) {
  text.title = "The same calls get slower as the run goes on";
  text.summary = fmt::format(
      "{} takes {} for transfers of {} in the first quarter of the run, and {} in the last.", call,
      format_duration(slow.usual), format_bytes(slow.bytes), format_duration(slow.slow));
  text.advice =
      "Look for something that grows: requests, communicators, datatypes or receives that are "
      "never freed, a file, or the memory in use.";
  text.on_gain = "if they stayed as quick";
}

void word_pair(const Trace& trace, const Finding& finding, const SlowerThanSimilar& slow,
               const std::string& call, FindingText& text) {
  const std::string place =
      (finding.culprits.size() == 2 ? "between " : "among ") + format_ranks(finding.culprits);
  text.title = "Transfers are slow " + place;
  text.summary = fmt::format(
      "{} takes {} for transfers of {} between {} on {} and {} on {}. Other pairs on such a link "
      "need {}.",
      call, format_duration(slow.slow), format_bytes(slow.bytes), format_rank(slow.rank),
      host_of(trace, slow.rank), format_rank(slow.peer), host_of(trace, slow.peer),
      format_duration(slow.usual));
  text.advice =
      "Run those ranks on other CPUs. If the fault stays with the place, look at how far apart the "
      "CPUs and their memory are.";
  text.on_gain = "if they were as quick as the others";
}

}  // namespace

FindingText phrase(const Trace& trace, const Finding& finding, const SlowerThanSimilar& slow) {
  FindingText text{
      .evidence = {
          {"contrast", std::string(contrast_names.at(static_cast<std::size_t>(slow.contrast)))},
          {"calls", slow.calls},
          {"bytes", slow.bytes},
          {"slow_s", slow.slow},
          {"usual_s", slow.usual}}};
  const std::string call = describe(trace, finding.worst.site);
  if (slow.contrast == Contrast::outliers) {
    word_outliers(trace, slow, call, text);
  } else if (slow.contrast == Contrast::cliff) {
    word_cliff(trace, finding, slow, call, text);
  } else if (slow.contrast == Contrast::scattered) {
    word_datatype(slow, call, text);
  } else if (slow.contrast == Contrast::drift) {
    word_drift(slow, call, text);
  } else {
    word_pair(trace, finding, slow, call, text);
  }
  return text;
}

}  // namespace landfall::report
