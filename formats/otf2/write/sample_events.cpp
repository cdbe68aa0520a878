#include "formats/otf2/write/sample_events.hpp"

namespace landfall::formats::otf2::write {

void SampleEvents::skip_until(journal::Tick time) {
  while (next_until(time)) {
    samples_ = samples_.subspan(1);
  }
}

void SampleEvents::write_next() {
  const journal::StackSample& sample = samples_.front();
  samples_ = samples_.subspan(1);
  // Skip a sample whose stack a running rank defined only after its definitions were read.
  if (sample.stack == journal::StackSample::no_stack || sample.stack < ids_.stacks.size()) {
    write(sample.time, std::uint64_t{sample.weight_us} * 1000, sample.activity,
          sample.stack < ids_.stacks.size() ? std::optional(ids_.stacks[sample.stack])
                                            : std::nullopt);
  }
}

void SampleEvents::write_all() {
  while (!samples_.empty()) {
    write_next();
  }
}

void SampleEvents::write(journal::Tick time, std::uint64_t weight_ns, journal::Activity activity,
                         std::optional<std::uint32_t> calling_context) {
  const std::uint64_t ns = clock_(time);
  events_.move_to(ns);
  if (calling_context) {
    events_.set_site(*calling_context);
  }
  if (activity != journal::Activity::program) {
    events_.set_flag(Attribute::activity, static_cast<std::uint8_t>(activity));
  }
  if (ns < events_.now()) {
    events_.set_number(Attribute::taken_before, events_.now() - ns);
  }
  events_.write(OTF2_EvtWriter_ParameterUnsignedInt,
                static_cast<OTF2_ParameterRef>(Parameter::sample), weight_ns);
}

}  // namespace landfall::formats::otf2::write
