#include "formats/journal/read/whole_run.hpp"

#include "formats/journal/read/by_request.hpp"
#include "formats/journal/read/totals_by_site.hpp"

namespace landfall::formats::journal {
namespace {

struct WholeRun {
  TotalsBySite totals;
  ByRequest<std::uint32_t> receives;  ///< The sites that posted them.
  Tick latest = 0;

  void operator()(const Posted& record) {
    totals.add_posted();
    if (totals.described().kind == Kind::receive) {
      receives.add(record.request) = totals.call().site;
    }
  }

  void operator()(const Reported& record) {
    if (record.kind == Kind::receive) {
      const std::uint32_t* site = receives.take(record.request);
      totals.add({.site = site != nullptr ? *site : totals.call().site,
                  .bytes = totals.described().bytes});
    }
  }

  void operator()(const Polls& record) {
    latest = std::max(latest, record.last_return);
    totals(record);
  }

  void operator()(const auto& record) {
    if constexpr (requires { totals(record); }) {
      totals(record);
    }
  }
};

}  // namespace

std::optional<std::vector<Total>> totals_of_whole_run(const ThreadReader& thread, std::size_t sites,
                                                      Tick end) try {
  WholeRun run{TotalsBySite(sites)};
  const bool has_reached_end = thread.for_each(run);
  const HeadSnapshot& head = thread.head();
  if (has_reached_end && !run.totals.is_inside_call() && head.poll_enter <= thread.cut() &&
      head.poll_enter > std::max(run.latest, run.totals.call().time)) {
    run.totals(Enter{.site = static_cast<std::uint32_t>(head.poll_site), .time = head.poll_enter});
  }
  if (run.totals.is_inside_call()) {
    const Tick entered = run.totals.call().time;
    run.totals(Return{.duration = (std::max(end, entered) - entered) & low_bits<56>});
  }
  return run.totals.is_in_gap() ? std::nullopt : std::optional(run.totals.totals());
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace landfall::formats::journal
