// Writes one location's OTF2 events, all inside the program's region, and keeps their times from
// running backwards.
#pragma once

#include <otf2/OTF2_AttributeList.h>
#include <otf2/OTF2_EvtWriter.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "formats/otf2/event_sink.hpp"
#include "formats/otf2/write/archive_writer.hpp"
#include "formats/otf2/write/fixed_ids.hpp"

namespace landfall::formats::otf2::write {

class EventWriter {
 public:
  EventWriter(ArchiveWriter& archive, std::uint64_t location);
  EventWriter(EventSink& sink, std::uint64_t location);

  std::uint64_t location() const { return location_; }

  /// The time of the events that follow; it never decreases.
  std::uint64_t now() const { return now_; }

  void move_to(std::uint64_t ns) {
    now_ = std::max(now_, ns);
    if (!has_begun_) [[unlikely]] {
      begin();
    }
  }

  /// Zero before the first event.
  std::uint64_t first() const { return first_; }

  // An attribute goes on the next event.
  void set_flag(Attribute attribute, std::uint8_t value = 1) {
    set(OTF2_AttributeList_AddUint8, attribute, value);
  }

  void set_number(Attribute attribute, std::uint64_t value) {
    set(OTF2_AttributeList_AddUint64, attribute, value);
  }

  void set_site(std::uint32_t calling_context) {
    set(OTF2_AttributeList_AddCallingContextRef, Attribute::site, calling_context);
  }

  void set_region(std::uint32_t region) {
    set(OTF2_AttributeList_AddRegionRef, Attribute::region, region);
  }

  void set_file(std::uint32_t handle) {
    set(OTF2_AttributeList_AddIoHandleRef, Attribute::file, handle);
  }

  void set_envelope(ContextRef context, std::int32_t peer, std::int32_t tag);

  /// `record` is one of the OTF2_EvtWriter functions, and `fields` are its arguments after the
  /// time.
  template <class Record, class... Fields>
  void write(Record record, Fields... fields) {
    const bool has_attributes = std::exchange(has_attributes_, false);
    if (sink_ == nullptr) {
      return check(record(writer_, has_attributes ? attributes_.get() : nullptr, now_, fields...));
    }
    sink_->take(record, attributes_.get(), now_, fields...);
    if (has_attributes) {
      OTF2_AttributeList_RemoveAllAttributes(attributes_.get());
    }
  }

  /// Also writes the location's empty local definitions. Returns the number of events.
  std::uint64_t close();

 private:
  struct Deleter {
    void operator()(OTF2_AttributeList* list) const { OTF2_AttributeList_Delete(list); }
  };

  void begin();

  template <class Add, class Value>
  void set(Add add, Attribute attribute, Value value) {
    if (sink_ == nullptr || sink_->wants_attributes()) {
      has_attributes_ = true;
      check(add(attributes_.get(), static_cast<OTF2_AttributeRef>(attribute), value));
    }
  }

  void check(OTF2_ErrorCode code) const {
    if (code != OTF2_SUCCESS) [[unlikely]] {
      fail(code);
    }
  }

  void fail(OTF2_ErrorCode code) const;

  // Events go to the archive or to the sink; the other is null.
  ArchiveWriter* archive_ = nullptr;
  EventSink* sink_ = nullptr;
  std::uint64_t location_;
  OTF2_EvtWriter* writer_ = nullptr;  ///< Owned by the archive.
  std::unique_ptr<OTF2_AttributeList, Deleter> attributes_;
  bool has_attributes_ = false;
  bool has_begun_ = false;
  std::uint64_t now_ = 0;
  std::uint64_t first_ = 0;
};

}  // namespace landfall::formats::otf2::write
