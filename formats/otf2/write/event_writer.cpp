#include "formats/otf2/write/event_writer.hpp"

namespace landfall::formats::otf2::write {

EventWriter::EventWriter(ArchiveWriter& archive, std::uint64_t location)
    : archive_(&archive),
      location_(location),
      writer_(archive.checked(OTF2_Archive_GetEvtWriter(archive.get(), location))),
      attributes_(archive.checked(OTF2_AttributeList_New())) {}

EventWriter::EventWriter(EventSink& sink, std::uint64_t location)
    : sink_(&sink), location_(location), attributes_(OTF2_AttributeList_New()) {
  if (!attributes_) {
    throw std::bad_alloc();
  }
}

void EventWriter::fail(OTF2_ErrorCode code) const {
  if (archive_ == nullptr) {
    throw std::bad_alloc();  // Nothing else keeps an attribute from being set.
  }
  archive_->check(code);
}

void EventWriter::set_envelope(ContextRef context, std::int32_t peer, std::int32_t tag) {
  if (context.kind() == journal::ContextKind::window) {
    set(OTF2_AttributeList_AddRmaWinRef, Attribute::window, context.id());
  } else if (context.kind() == journal::ContextKind::file) {
    set(OTF2_AttributeList_AddIoHandleRef, Attribute::file, context.id());
  } else {
    set(OTF2_AttributeList_AddCommRef, Attribute::communicator, context.id());
  }
  set(OTF2_AttributeList_AddInt32, Attribute::peer, peer);
  set(OTF2_AttributeList_AddInt32, Attribute::tag, tag);
}

void EventWriter::begin() {
  has_begun_ = true;
  first_ = now_;
  write(OTF2_EvtWriter_Enter, program_region);
}

std::uint64_t EventWriter::close() {
  if (has_begun_) {
    write(OTF2_EvtWriter_Leave, program_region);
  }
  if (sink_ != nullptr) {
    return sink_->events();
  }
  std::uint64_t count = 0;
  archive_->check(OTF2_EvtWriter_GetNumberOfEvents(writer_, &count));
  archive_->check(OTF2_Archive_CloseEvtWriter(archive_->get(), writer_));
  OTF2_DefWriter* definitions =
      archive_->checked(OTF2_Archive_GetDefWriter(archive_->get(), location_));
  archive_->check(OTF2_Archive_CloseDefWriter(archive_->get(), definitions));
  return count;
}

}  // namespace landfall::formats::otf2::write
