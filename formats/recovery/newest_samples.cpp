#include "formats/recovery/newest_samples.hpp"

#include <algorithm>
#include <map>

#include "formats/journal/layout/sample_log.hpp"
#include "formats/otf2/write/calling_contexts.hpp"
#include "formats/recovery/job_scan.hpp"
#include "model/path_interner.hpp"

namespace landfall::formats::recovery {
namespace {

/// Copies only the wanted stacks out of a Code, since looking up the names of all would take long.
class CodeExcerpt {
 public:
  explicit CodeExcerpt(const journal::Code& all)
      : code{.modules = all.modules, .python_functions = all.python_functions}, all_(all) {}

  /// Returns the site's number in `code`.
  std::size_t add(std::uint16_t stack) {
    const auto [entry, is_new] = sites_.try_emplace(stack, code.sites.size());
    if (is_new) {
      journal::Site site = all_.sites[stack];
      site.caller = add_frame(site.caller);
      code.sites.push_back(site);
    }
    return entry->second;
  }

  journal::Code code;

 private:
  std::uint32_t add_frame(std::uint32_t innermost) {
    std::vector<std::uint32_t> missing;
    std::uint32_t known = innermost;
    for (; journal::is_frame(known) && !frames_.contains(known);
         known = all_.frames[known].caller) {
      missing.push_back(known);
    }
    std::uint32_t caller = journal::is_frame(known) ? frames_.at(known) : known;
    for (; !missing.empty(); missing.pop_back()) {
      code.frames.emplace_back(all_.frames[missing.back()]).caller = caller;
      caller = frames_[missing.back()] = static_cast<std::uint32_t>(code.frames.size() - 1);
    }
    return caller;
  }

  const journal::Code& all_;
  std::map<std::uint16_t, std::size_t> sites_;
  std::map<std::uint32_t, std::uint32_t> frames_;
};

}  // namespace

NewestSamples read_newest_samples(const journal::JobFolder& job, model::Rank rank,
                                  model::Duration length) try {
  const journal::Definitions definitions = read_definitions(job, rank.index());
  journal::SampleLog log =
      journal::SampleLog::read(records_folder_of(job, definitions.identity), rank.index());
  journal::ClockMap clock({definitions.clock_pairs});
  const auto time_of = [&](journal::Tick tick) {
    return model::Time(static_cast<std::int64_t>(clock(tick)) -
                       definitions.clock_pairs.front().wall_ns);
  };
  std::vector<journal::StackSample>& recorded = log.threads[{}];
  std::erase_if(recorded,
                [&, since = time_of(log.until) - length](const journal::StackSample& sample) {
                  return time_of(sample.time) < since;
                });
  CodeExcerpt excerpt(log.code);
  for (const journal::StackSample& sample : recorded) {
    if (sample.stack != journal::StackSample::no_stack) {
      excerpt.add(sample.stack);
    }
  }

  NewestSamples newest;
  model::PathInterner paths(newest.definitions);
  const otf2::write::CallingContexts contexts(excerpt.code,
                                              [](const journal::Module&) { return -1; });
  std::vector<model::PathId> stacks;
  for (const std::uint32_t context : contexts.of_sites()) {
    model::PathId& stack = stacks.emplace_back();
    for (const model::Site& frame : contexts.frames_of(context)) {
      stack = paths.path(stack, paths.site(frame));
    }
  }
  for (const journal::StackSample& sample : recorded) {
    const bool has_stack = sample.stack != journal::StackSample::no_stack;
    model::Sample& added = newest.samples.emplace_back(
        model::Sample{time_of(sample.time), model::Sample::Weight(sample.weight_us),
                      has_stack ? stacks[excerpt.add(sample.stack)] : model::PathId(),
                      static_cast<model::Sample::Activity>(sample.activity)});
    added.note_stack_is_in(newest.definitions.kind_of(added.frame));
  }
  return newest;
} catch (const journal::Error&) {
  return {};
}

}  // namespace landfall::formats::recovery
