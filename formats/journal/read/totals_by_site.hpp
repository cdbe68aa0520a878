// The count, time and bytes of a thread's calls, by site.
#pragma once

#include <vector>

#include "formats/journal/layout/records.hpp"

namespace landfall::formats::journal {

/// A visitor of records. Bytes count for the call that begins their transfer, as in the analysis.
class TotalsBySite {
 public:
  /// Records whose site is not below `sites` are ignored.
  explicit TotalsBySite(std::size_t sites) : most_sites_(sites) {}

  void operator()(const Enter& record) {
    // Copied field by field, since loading a whole struct that was just stored in parts stalls the
    // CPU.
    call_.site = record.site;
    call_.time = record.time;
    is_inside_call_ = true;
    begun_bytes_ = 0;
  }

  void operator()(const Return& record) {
    is_inside_call_ = false;
    if (record.type != RecordType::withdrawn && !is_in_gap_) {
      add({.site = call_.site,
           .count = 1,
           .inside = record.duration,
           .bytes = record.type == RecordType::failed ? 0 : begun_bytes_});
    }
  }

  void operator()(const Operation& record) {
    if (record.type == RecordType::described) {
      described_ = record;
    } else if (record.type == RecordType::begun) {
      begun_bytes_ += bytes_of(record);
    } else {
      add({.site = call_.site, .bytes = bytes_of(record)});
    }
  }

  /// Adds the bytes of the request just posted, unless it is a receive, whose size is known only
  /// when it is reported.
  void add_posted() {
    if (described_.kind != Kind::receive && !is_in_gap_) {
      add({.site = call_.site, .bytes = bytes_of(described_)});
    }
  }

  void operator()(const Polls& record) {
    add({.site = record.site, .count = record.count, .inside = record.inside});
  }

  void operator()(const Fold& record) {
    if (record.key.kind == FoldKind::poll) {
      add({.site = static_cast<std::uint32_t>(record.key.number),
           .count = record.count,
           .inside = record.inside});
    }
  }

  void operator()(const Gap& record) { is_in_gap_ = record.type == RecordType::gap_begins; }
  void operator()(const Total& record) { add(record); }

  void add(const Total& more) {
    if (more.site >= by_site_.size()) [[unlikely]] {
      if (more.site >= most_sites_) {
        return;
      }
      by_site_.resize(more.site + 1);
    }
    Total& total = by_site_[more.site];
    total.site = more.site;
    total.count += more.count;
    total.inside += more.inside;
    total.bytes += more.bytes;
  }

  /// The last call that was entered.
  const Enter& call() const { return call_; }
  bool is_inside_call() const { return is_inside_call_; }
  bool is_in_gap() const { return is_in_gap_; }
  const Operation& described() const { return described_; }

  /// Only the sites that have calls or bytes.
  std::vector<Total> totals() const {
    std::vector<Total> used = by_site_;
    std::erase_if(used, [](const Total& total) { return total.count == 0 && total.bytes == 0; });
    return used;
  }

 private:
  static std::uint64_t bytes_of(const Operation& operation) {
    if (operation.kind != Kind::access) {
      return operation.kind <= Kind::collective ? operation.bytes : 0;
    }
    const AccessOp op = operation.access();
    if (op == AccessOp::fetch_and_update || op == AccessOp::compare_and_swap) {
      return 2 * operation.bytes;
    }
    return op <= AccessOp::fetch || (op >= AccessOp::read && op <= AccessOp::begin_write)
               ? operation.bytes
               : 0;
  }

  std::size_t most_sites_;
  std::vector<Total> by_site_;
  Enter call_;
  Operation described_;
  std::uint64_t begun_bytes_ = 0;
  bool is_inside_call_ = false;
  bool is_in_gap_ = false;
};

}  // namespace landfall::formats::journal
