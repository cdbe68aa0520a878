// How the shards of a trace talk to each other: gathers, reductions and streams of typed values.
//
// Every operation is collective: all shards call it, in the same order, and not from a worker
// thread. shards/packing.hpp says which types can travel.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "shards/backend.hpp"

namespace landfall::shards {

/// A cheap handle. Default-constructed, it is that of the only shard, and nothing is ever packed.
class Exchange {
 public:
  Exchange() = default;
  explicit Exchange(Backend& backend) : backend_(&backend) {}

  model::ShardId own() const { return backend_ != nullptr ? backend_->own : model::ShardId(0); }
  std::size_t size() const { return backend_ != nullptr ? backend_->shards : 1; }
  model::IdRange<model::ShardId> shards() const {
    return {model::ShardId(0), model::ShardId(size())};
  }
  bool is_alone() const { return size() == 1; }
  /// For what one shard does on behalf of all.
  bool is_first() const { return own().index() == 0; }
  Usage usage() const { return backend_ != nullptr ? backend_->usage : Usage(); }

  // See Backend. These two are not collective.
  void post(model::ShardId to, Bytes message) const {
    backend_->usage.bytes_sent += message.size();
    backend_->post(to, std::move(message));
  }
  std::optional<Bytes> await_message() const {
    return is_alone() ? std::nullopt : backend_->await_message();
  }

  /// Sends each shard its entry, and returns what each sent to this one. The caller bounds the
  /// size.
  template <class T>
  PerShard<T> all_to_all(PerShard<T> outgoing) const {
    if (is_alone()) {
      return outgoing;
    }
    PerShard<Bytes> packed;
    for (T& value : outgoing) {
      packed.push_back(pack(std::exchange(value, {})));
    }
    return unpack_each<T>(swap_bytes(std::move(packed)));
  }

  /// Every shard's value, on every shard.
  template <class T>
  PerShard<T> all_gather(T value) const {
    if (is_alone()) {
      PerShard<T> only;
      only.push_back(std::move(value));
      return only;
    }
    return unpack_each<T>(gather_bytes(pack(value)));
  }

  /// The value of the shard `from`, on every shard.
  template <class T>
  T broadcast(T value, model::ShardId from) const {
    if (is_alone()) {
      return value;
    }
    return unpack<T>(gather_bytes(own() == from ? pack(value) : Bytes())[from]);
  }

  template <class T>
  T from_first(T value) const {
    return broadcast(std::move(value), model::ShardId(0));
  }

  /// Merges all shards' values by `merge(T& sum, T&& more)`, and gives every shard the result. They
  /// are merged in the order of the shards, which need not be that of the ranks.
  template <class T, class Merge>
  T reduce(T value, Merge merge) const {
    for (std::size_t stride = 1; stride < size(); stride *= fan_in) {
      const std::size_t offset = own().index() % (stride * fan_in);
      PerShard<Bytes> outgoing(size());
      if (offset != 0 && offset % stride == 0) {
        outgoing[model::ShardId(own().index() - offset)] = pack(value);
      }
      for (const Bytes& bytes : swap_bytes(std::move(outgoing))) {
        if (!bytes.empty()) {
          merge(value, unpack<T>(bytes));
        }
      }
    }
    return broadcast(std::move(value), model::ShardId(0));
  }

  /// The sum by `+=`.
  template <class T>
  T sum(T value) const {
    return reduce(std::move(value), [](T& total, const T& more) { total += more; });
  }

  template <class T>
  T least(T value) const {
    return reduce(value, [](T& least, const T& other) { least = std::min(least, other); });
  }

  template <class T>
  T greatest(T value) const {
    return reduce(value, [](T& greatest, const T& other) { greatest = std::max(greatest, other); });
  }

  /// The value of the first shard that has one.
  template <class T>
  std::optional<T> first_of(std::optional<T> value) const {
    return reduce(std::move(value), [](std::optional<T>& first, std::optional<T>&& later) {
      if (!first) {
        first = std::move(later);
      }
    });
  }

  /// Returns once all shards have come here.
  void barrier() const { any(false); }

  /// Whether `condition` holds on some shard.
  bool any(bool condition) const;

  /// Streams any number of items, while no shard holds more than a few megabytes of them.
  /// `next(ShardId to)` gives the next `std::optional<Item>` for another shard, and after the last
  /// always none. `take(ShardId from, Item&&)` gets those of each sender in order.
  template <class Item, class Next, class Take>
  void stream(Next next, Take take) const {
    for (bool more = !is_alone(); more;) {
      PerShard<Bytes> outgoing(size());
      more = false;
      for (const model::ShardId to : shards()) {
        std::optional<Item> item;
        while (to != own() && outgoing[to].size() < bytes_per_round() && (item = next(to))) {
          Packer{outgoing[to]}(*item);
        }
        more = more || item.has_value();
      }
      const PerShard<Bytes> incoming = swap_and_vote(std::move(outgoing), more);
      for (const model::ShardId from : shards()) {
        for (Unpacker<> unpacker(incoming[from]); !unpacker.done();) {
          take(from, unpacker.next<Item>());
        }
      }
    }
  }

  /// One round in which each shard sends each other some bytes. It also sets `vote` to whether it
  /// was true on any shard, so that a loop needs no second round to know when to end.
  PerShard<Bytes> swap_and_vote(PerShard<Bytes> outgoing, bool& vote) const;

  /// What a loop of rounds should send to one shard at a time.
  std::size_t bytes_per_round() const;

 private:
  /// The fan-in of the reduction tree, and so the most values that a shard holds at a time.
  static constexpr std::size_t fan_in = 8;

  template <class T>
  static PerShard<T> unpack_each(PerShard<Bytes> packed) {
    PerShard<T> values;
    values.reserve(packed.size());
    for (Bytes& bytes : packed) {
      values.push_back(unpack<T>(std::exchange(bytes, {})));
    }
    return values;
  }

  PerShard<Bytes> swap_bytes(PerShard<Bytes> outgoing) const;
  PerShard<Bytes> gather_bytes(Bytes bytes) const;

  Backend* backend_ = nullptr;
};

}  // namespace landfall::shards
