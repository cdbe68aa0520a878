#include "formats/journal/layout/sample_log.hpp"

#include <algorithm>
#include <random>

#include "formats/journal/layout/entries.hpp"

namespace landfall::formats::journal {
namespace {

/// Most of the analysis rests on the threads that call MPI, so they keep more samples.
constexpr std::uint64_t detail_of(SampledThread thread) {
  return thread.kind == SampledThread::Kind::with_journal ? 8 : 1;
}

void read_batch(Entries& input, SampleLog& into) {
  const auto batch = input.next<SampleBatch>();
  require_valid(batch.thread.kind <= SampledThread::Kind::worker &&
                batch.thread.number < most_threads);
  for (const StackSample& sample : batch.samples) {
    require_valid(sample.activity <= Activity::tracer &&
                  (sample.stack == StackSample::no_stack || sample.stack < into.code.sites.size()));
  }
  if (!batch.samples.empty()) {
    std::vector<StackSample>& all = into.threads[batch.thread];
    all.insert(all.end(), batch.samples.begin(), batch.samples.end());
  }
}

void join_samples(std::vector<StackSample>& samples, std::uint64_t least_weight_us,
                  std::mt19937_64& random) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const StackSample sample = samples[index];
    const std::uint64_t so_far = kept > 0 ? samples[kept - 1].weight_us : least_weight_us;
    const std::uint64_t sum = so_far + sample.weight_us;
    if (so_far >= least_weight_us || sum > UINT32_MAX || index + 1 == samples.size()) {
      samples[kept++] = sample;
      continue;
    }
    StackSample& group = samples[kept - 1];
    if (sum > 0 && random() % sum >= so_far) {
      group = sample;
    }
    group.weight_us = static_cast<std::uint32_t>(sum);
  }
  samples.resize(kept);
}

}  // namespace

SampleLog SampleLog::parse(std::string_view bytes, const std::filesystem::path& file) {
  SampleLog log;
  if (bytes.size() <= sizeof(Signature)) {
    return log;
  }
  try {
    Entries input(bytes, file);
    try {
      while (!input.done()) {
        if (input.next_tag() == SampleBatch::tag) {
          read_batch(input, log);
        } else if (input.next_tag() == SampledUntil::tag) {
          log.until = input.next<SampledUntil>().time;
        } else {
          read_code_entry(input, log.code);
        }
      }
    } catch (const Error& error) {
      log.is_cut_short = dynamic_cast<const Unpacker::CutShort*>(&error) != nullptr;
      throw Error(file, error.what());
    }
  } catch (const Error& error) {
    log.damage = error.what();
  }
  for (auto& entry : log.threads) {
    std::ranges::stable_sort(entry.second, {}, &StackSample::time);
  }
  return log;
}

SampleLog SampleLog::read(const std::filesystem::path& folder, std::uint32_t rank) try {
  const std::filesystem::path file = folder / samples_name(rank);
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) ? parse(File::open(file).read_all(), file)
                                                : SampleLog();
} catch (const Error& error) {
  return {.damage = error.what()};
}

void SampleLog::thin_to(std::size_t most, std::uint64_t seed) {
  std::uint64_t total = 0;
  for (const auto& [thread, samples] : threads) {
    for (const StackSample& sample : samples) {
      total += sample.weight_us * detail_of(thread);
    }
  }
  std::mt19937_64 random(seed);
  for (auto& [thread, samples] : threads) {
    join_samples(samples, total / detail_of(thread) / std::max<std::size_t>(most, 1) + 1, random);
  }
}

}  // namespace landfall::formats::journal
