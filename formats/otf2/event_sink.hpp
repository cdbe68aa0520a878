// Takes one location's events in place of an OTF2 file, so that a reader can have them straight
// from a writer. An event is known by the libotf2 function that would write it.
#pragma once

#include <otf2/OTF2_EvtWriter.h>

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

namespace landfall::formats::otf2 {

/// A few milliseconds of reading, after which progress is reported and cancellation is checked.
inline constexpr std::uint64_t events_per_batch = 65'536;

class EventSink {
 public:
  template <class... Fields>
  using Record = OTF2_ErrorCode (*)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp,
                                    Fields...);
  template <class... Fields>
  using Handler = void (*)(void* user, OTF2_TimeStamp, OTF2_AttributeList*, Fields...);

  enum class Attributes { wanted, unwanted };

  /// Handlers and `after_batch` may throw, which ends the writing.
  EventSink(void* user, Attributes attributes, std::function<void()> after_batch)
      : user_(user), attributes_(attributes), after_batch_(std::move(after_batch)) {}

  /// Sets the handler for one kind of record. Give the commonest first, since the search is linear.
  /// A record without a handler is only counted.
  template <class... Fields>
  void on(Record<Fields...> record, std::type_identity_t<Handler<Fields...>> handler) {
    handlers_.emplace_back(reinterpret_cast<AnyFunction>(record),
                           reinterpret_cast<AnyFunction>(handler));
  }

  template <class... Fields>
  void take(Record<Fields...> record, OTF2_AttributeList* attributes, OTF2_TimeStamp time,
            std::type_identity_t<Fields>... fields) {
    for (const auto& [known, handler] : handlers_) {
      if (known == reinterpret_cast<AnyFunction>(record)) {
        reinterpret_cast<Handler<Fields...>>(handler)(user_, time, attributes, fields...);
        break;
      }
    }
    first_ = events_ == 0 ? time : first_;
    last_ = time;
    if (++events_ % events_per_batch == 0) [[unlikely]] {
      after_batch_();
    }
  }

  bool wants_attributes() const { return attributes_ == Attributes::wanted; }
  std::uint64_t events() const { return events_; }
  OTF2_TimeStamp first() const { return first_; }
  OTF2_TimeStamp last() const { return last_; }

 private:
  /// A handler is cast back to the type that its record implies.
  using AnyFunction = void (*)();

  void* user_;
  Attributes attributes_;
  std::function<void()> after_batch_;
  std::vector<std::pair<AnyFunction, AnyFunction>> handlers_;
  std::uint64_t events_ = 0;
  OTF2_TimeStamp first_ = 0;
  OTF2_TimeStamp last_ = 0;
};

}  // namespace landfall::formats::otf2
