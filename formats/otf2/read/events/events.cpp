#include "formats/otf2/read/events/events.hpp"

#include <stdexcept>

#include "formats/otf2/read/check/locations.hpp"

namespace landfall::formats::otf2 {
namespace {

struct Reading {
  ThreadBuilder& builder;
  CallbackGuard guard;
};

template <auto handler, class... Fields>
void handle(void* user, OTF2_TimeStamp time, OTF2_AttributeList* list, Fields... fields) {
  auto& builder = *static_cast<ThreadBuilder*>(user);
  builder.advance_to(time);
  (builder.*handler)(Attributes(list, builder.catalog()), fields...);
}

template <auto handler, class... Fields>
OTF2_CallbackCode on(OTF2_LocationRef /*location*/, OTF2_TimeStamp time, std::uint64_t /*position*/,
                     void* user, OTF2_AttributeList* list, Fields... fields) {
  auto& reading = *static_cast<Reading*>(user);
  return reading.guard.run([&] { handle<handler>(&reading.builder, time, list, fields...); });
}

template <auto handler>
constexpr std::integral_constant<decltype(handler), handler> as;

/// Gives `add` each handler, with the functions by which libotf2 writes and reads its record. The
/// commonest come first. Records that are not listed here are ignored.
template <class Add>
void for_each_record(Add add) {
  using B = ThreadBuilder;
  add(as<&B::enter>, OTF2_EvtWriter_Enter, OTF2_EvtReaderCallbacks_SetEnterCallback);
  add(as<&B::leave>, OTF2_EvtWriter_Leave, OTF2_EvtReaderCallbacks_SetLeaveCallback);
  add(as<&B::isend>, OTF2_EvtWriter_MpiIsend, OTF2_EvtReaderCallbacks_SetMpiIsendCallback);
  add(as<&B::isend_complete>, OTF2_EvtWriter_MpiIsendComplete,
      OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback);
  add(as<&B::irecv_request>, OTF2_EvtWriter_MpiIrecvRequest,
      OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback);
  add(as<&B::irecv>, OTF2_EvtWriter_MpiIrecv, OTF2_EvtReaderCallbacks_SetMpiIrecvCallback);
  add(as<&B::send>, OTF2_EvtWriter_MpiSend, OTF2_EvtReaderCallbacks_SetMpiSendCallback);
  add(as<&B::recv>, OTF2_EvtWriter_MpiRecv, OTF2_EvtReaderCallbacks_SetMpiRecvCallback);
  add(as<&B::collective_end>, OTF2_EvtWriter_MpiCollectiveEnd,
      OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback);
  add(as<&B::calling_context_enter>, OTF2_EvtWriter_CallingContextEnter,
      OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback);
  add(as<&B::calling_context_leave>, OTF2_EvtWriter_CallingContextLeave,
      OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback);
  add(as<&B::calling_context_sample>, OTF2_EvtWriter_CallingContextSample,
      OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback);
  add(as<&B::buffer_flush>, OTF2_EvtWriter_BufferFlush,
      OTF2_EvtReaderCallbacks_SetBufferFlushCallback);
  add(as<&B::measurement_on_off>, OTF2_EvtWriter_MeasurementOnOff,
      OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback);
  add(as<&B::metric>, OTF2_EvtWriter_Metric, OTF2_EvtReaderCallbacks_SetMetricCallback);
  add(as<&B::program_begin>, OTF2_EvtWriter_ProgramBegin,
      OTF2_EvtReaderCallbacks_SetProgramBeginCallback);
  add(as<&B::request_test>, OTF2_EvtWriter_MpiRequestTest,
      OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback);
  add(as<&B::request_cancelled>, OTF2_EvtWriter_MpiRequestCancelled,
      OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback);
  add(as<&B::collective_request>, OTF2_EvtWriter_NonBlockingCollectiveRequest,
      OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback);
  add(as<&B::collective_complete>, OTF2_EvtWriter_NonBlockingCollectiveComplete,
      OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback);
  add(as<&B::parameter_string>, OTF2_EvtWriter_ParameterString,
      OTF2_EvtReaderCallbacks_SetParameterStringCallback);
  add(as<&B::parameter_unsigned>, OTF2_EvtWriter_ParameterUnsignedInt,
      OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback);
  add(as<&B::rma_put>, OTF2_EvtWriter_RmaPut, OTF2_EvtReaderCallbacks_SetRmaPutCallback);
  add(as<&B::rma_get>, OTF2_EvtWriter_RmaGet, OTF2_EvtReaderCallbacks_SetRmaGetCallback);
  add(as<&B::rma_atomic>, OTF2_EvtWriter_RmaAtomic, OTF2_EvtReaderCallbacks_SetRmaAtomicCallback);
  add(as<&B::rma_complete>, OTF2_EvtWriter_RmaOpCompleteNonBlocking,
      OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback);
  add(as<&B::rma_complete>, OTF2_EvtWriter_RmaOpCompleteRemote,
      OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback);
  add(as<&B::rma_complete>, OTF2_EvtWriter_RmaOpCompleteBlocking,
      OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback);
  add(as<&B::io_begin>, OTF2_EvtWriter_IoOperationBegin,
      OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback);
  add(as<&B::io_complete>, OTF2_EvtWriter_IoOperationComplete,
      OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback);
  add(as<&B::rma_collective_end>, OTF2_EvtWriter_RmaCollectiveEnd,
      OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback);
  add(as<&B::rma_group_sync>, OTF2_EvtWriter_RmaGroupSync,
      OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback);
  add(as<&B::rma_lock>, OTF2_EvtWriter_RmaRequestLock,
      OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback);
  add(as<&B::rma_acquire_lock>, OTF2_EvtWriter_RmaAcquireLock,
      OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback);
  add(as<&B::rma_release_lock>, OTF2_EvtWriter_RmaReleaseLock,
      OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback);
  add(as<&B::io_create_handle>, OTF2_EvtWriter_IoCreateHandle,
      OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback);
  add(as<&B::io_destroy_handle>, OTF2_EvtWriter_IoDestroyHandle,
      OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback);
}

using Callbacks = Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete>;

Callbacks make_callbacks() {
  Callbacks table(checked(OTF2_EvtReaderCallbacks_New(), "libotf2"));
  for_each_record([&]<class Handler>(Handler, auto /*write*/, auto set_callback) {
    set_callback(table.get(), on<Handler::value>);
  });
  OTF2_EvtReaderCallbacks_SetUnknownCallback(table.get(), on<&ThreadBuilder::unknown>);
  return table;
}

}  // namespace

void read_events(const Archive& archive, const Location& location, ThreadBuilder& builder,
                 const std::function<void(std::uint64_t)>& on_batch) {
  const std::string path = archive.events_of(location.id);
  const Reader reader = archive.open();
  prepare_location(archive, reader.get(), location);
  check(OTF2_Reader_OpenEvtFiles(reader.get()), path);
  OTF2_EvtReader* events = checked(OTF2_Reader_GetEvtReader(reader.get(), location.id), path);
  if (location.definitions.records == 0) {
    // There are none, and libotf2 would look for them at every event.
    check(OTF2_EvtReader_ApplyMappingTables(events, false), path);
    check(OTF2_EvtReader_ApplyClockOffsets(events, false), path);
  }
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

void take_events(const std::function<void(EventSink&)>& write, const Location& location,
                 ThreadBuilder& builder, const std::function<void(std::uint64_t)>& on_batch) {
  struct PastWindow {};
  EventSink sink(&builder, EventSink::Attributes::wanted, [&] {
    on_batch(events_per_batch);
    if (builder.is_past_window()) {
      throw PastWindow();
    }
  });
  for_each_record([&]<class Handler>(Handler, auto record, auto /*set_callback*/) {
    sink.on(record, handle<Handler::value>);
  });
  try {
    write(sink);
  } catch (const PastWindow&) {
    return on_batch(location.events.records - sink.events());
  }
  if (sink.events() != location.events.records) {
    throw std::runtime_error(builder.file() + " has changed while it was read");
  }
  on_batch(sink.events() % events_per_batch);
}

}  // namespace landfall::formats::otf2
