#include "formats/otf2/read/events.hpp"

#include <stdexcept>

#include "formats/otf2/read/survey.hpp"

namespace landfall::formats::otf2 {
namespace {

/// A few milliseconds of reading, after which progress is told and cancelling is noticed.
constexpr std::uint64_t events_per_batch = 65'536;

struct Reading {
  ThreadBuilder& builder;
  CallbackGuard guard;
};

template <auto handler, class... Fields>
OTF2_CallbackCode on(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, std::uint64_t /*position*/,
                     void* user, OTF2_AttributeList* list, Fields... fields) {
  auto& reading = *static_cast<Reading*>(user);
  ThreadBuilder& builder = reading.builder;
  return reading.guard.run([&] {
    builder.advance_to(time);
    (builder.*handler)(Attributes(list, builder.catalog()), fields...);
  });
}

using Callbacks = Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete>;

Callbacks make_callbacks() {
  using B = ThreadBuilder;
  Callbacks owner(checked(OTF2_EvtReaderCallbacks_New(), "libotf2"));
  OTF2_EvtReaderCallbacks* table = owner.get();
  OTF2_EvtReaderCallbacks_SetEnterCallback(table, on<&B::enter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(table, on<&B::leave>);
  OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(table, on<&B::calling_context_enter>);
  OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(table, on<&B::calling_context_leave>);
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(table, on<&B::buffer_flush>);
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(table, on<&B::measurement_on_off>);
  OTF2_EvtReaderCallbacks_SetMetricCallback(table, on<&B::metric>);
  OTF2_EvtReaderCallbacks_SetProgramBeginCallback(table, on<&B::program_begin>);
  OTF2_EvtReaderCallbacks_SetUnknownCallback(table, on<&B::unknown>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(table, on<&B::send>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(table, on<&B::recv>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(table, on<&B::isend>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(table, on<&B::isend_complete>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(table, on<&B::irecv_request>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(table, on<&B::irecv>);
  OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(table, on<&B::request_test>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(table, on<&B::request_cancelled>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(table, on<&B::collective_end>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(table,
                                                                  on<&B::collective_request>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(table,
                                                                   on<&B::collective_complete>);
  OTF2_EvtReaderCallbacks_SetParameterStringCallback(table, on<&B::parameter_string>);
  return owner;
}

}  // namespace

void read_events(const Archive& archive, const Location& location, ThreadBuilder& builder,
                 const std::function<void(std::uint64_t)>& on_batch) {
  const std::string path = archive.events_of(location.id);
  const Reader reader = archive.open();
  prepare_location(archive, reader.get(), location);
  check(OTF2_Reader_OpenEvtFiles(reader.get()), path);
  OTF2_EvtReader* events = checked(OTF2_Reader_GetEvtReader(reader.get(), location.id), path);
  Reading reading{builder};
  check(OTF2_EvtReader_SetCallbacks(events, make_callbacks().get(), &reading), path);

  const std::string garbled = path + " is garbled";
  std::uint64_t left = location.events.records;
  while (left > 0 && !builder.is_past_window()) {
    const std::uint64_t wanted = std::min(left, events_per_batch);
    std::uint64_t read = 0;
    reading.guard.check(OTF2_EvtReader_ReadEvents(events, wanted, &read), garbled);
    if (read != wanted) {
      throw std::runtime_error(garbled);
    }
    left -= read;
    on_batch(read);
  }
  on_batch(left);
}

}  // namespace landfall::formats::otf2
