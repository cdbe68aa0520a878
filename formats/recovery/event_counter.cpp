#include "formats/recovery/event_counter.hpp"

#include "formats/otf2/read/check/footprint.hpp"

namespace landfall::formats::recovery {
namespace {

using otf2::EventSink;
using otf2::Precheck;

/// Lets each `record` add one to those counters.
template <auto... counters, class... Fields>
void count(EventSink& sink, EventSink::Record<Fields...> record) {
  sink.on(record, [](void* events, OTF2_TimeStamp, OTF2_AttributeList*, Fields...) {
    (++(static_cast<Precheck*>(events)->*counters), ...);
  });
}

}  // namespace

EventCounter::EventCounter(const std::function<void()>& on_batch)
    : sink_(&events_, EventSink::Attributes::unwanted, [this, on_batch] {
        end_part();
        on_batch();
      }) {
  count<&Precheck::enters>(sink_, OTF2_EvtWriter_Enter);
  count<&Precheck::requests>(sink_, OTF2_EvtWriter_MpiIsend);
  count<&Precheck::requests>(sink_, OTF2_EvtWriter_MpiIrecvRequest);
  count<&Precheck::requests>(sink_, OTF2_EvtWriter_MpiSend);
  count<&Precheck::requests>(sink_, OTF2_EvtWriter_MpiRecv);
  count<&Precheck::requests>(sink_, OTF2_EvtWriter_ParameterString);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_RmaPut);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_RmaGet);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_RmaAtomic);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_RmaRequestLock);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_RmaGroupSync);
  count<&Precheck::accesses>(sink_, OTF2_EvtWriter_IoOperationBegin);
  count<&Precheck::collectives>(sink_, OTF2_EvtWriter_RmaCollectiveEnd);
  count<&Precheck::samples>(sink_, OTF2_EvtWriter_ParameterUnsignedInt);
  count<&Precheck::collectives>(sink_, OTF2_EvtWriter_MpiCollectiveEnd);
  count<&Precheck::requests, &Precheck::collectives>(sink_,
                                                     OTF2_EvtWriter_NonBlockingCollectiveRequest);
}

void EventCounter::end_part() {
  events_.records = sink_.events();
  events_.times = {sink_.first(), sink_.last()};
  const std::uint64_t bytes = otf2::memory_for(events_);
  parts_.push_back({{parts_.empty() ? sink_.first() : parts_.back().times.last, sink_.last()},
                    bytes - std::exchange(bytes_in_parts_, bytes)});
}

}  // namespace landfall::formats::recovery
