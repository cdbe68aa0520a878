// How OTF2 frames its records, as far as the pre-check needs to know.
//
// A file is whole chunks and a shorter last one. A chunk is a header, records and padding. A
// record is a type, a length and fields; an event may be preceded by a timestamp and attributes.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace landfall::formats::otf2::frame {

enum Type : std::uint8_t {
  end_of_chunk = 0,
  end_of_file = 2,
  chunk_header = 3,
  first_record_type = 5,

  // In event files.
  timestamp = 5,
  attribute_list = 6,
  first_event_type = 10,
  enter = 12,
  leave = 13,
  mpi_send = 14,
  mpi_isend = 15,
  mpi_isend_complete = 16,
  mpi_irecv_request = 17,
  mpi_recv = 18,
  mpi_request_test = 20,
  mpi_request_cancelled = 21,
  mpi_collective_end = 23,
  omp_fork = 24,
  omp_task_create = 28,
  omp_task_switch = 29,
  omp_task_complete = 30,
  parameter_string = 32,
  parameter_unsigned = 34,
  rma_collective_end = 38,
  rma_group_sync = 39,
  rma_request_lock = 40,
  rma_put = 46,
  rma_get = 47,
  rma_atomic = 48,
  calling_context_enter = 66,
  calling_context_sample = 68,
  io_operation_begin = 75,
  program_begin = 83,
  nonblocking_collective_request = 85,

  // In definition files.
  mapping_table = 5,
  group = 18,
};

/// Whether an event is one compressed number, with no length before it.
constexpr bool is_bare(std::uint8_t type) {
  constexpr std::uint32_t bare =
      1U << enter | 1U << leave | 1U << mpi_isend_complete | 1U << mpi_irecv_request |
      1U << mpi_request_test | 1U << mpi_request_cancelled | 1U << omp_fork |
      1U << omp_task_create | 1U << omp_task_switch | 1U << omp_task_complete;
  return type < 32 && ((bare >> type) & 1U) != 0;
}

/// Reads numbers from bytes. Past their end it gives zeros, and remembers that it ran out.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool ran_out() const { return ran_out_; }
  bool good() const { return !ran_out_ && !garbled_; }
  std::size_t left() const { return rest_.size(); }

  /// Reads the two bytes that every chunk and anchor file begins with.
  bool read_header() {
    constexpr std::uint8_t little_endian = 0x42;
    constexpr std::uint8_t big_endian = 0x23;
    const std::uint8_t type = byte();
    const std::uint8_t order = byte();
    big_endian_ = order == big_endian;
    return type == chunk_header && (order == little_endian || order == big_endian);
  }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) {
      ran_out_ = true;
      rest_ = {};
      return {};
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : static_cast<std::uint8_t>(taken.front());
  }

  /// A number of `size` bytes, at most eight.
  [[gnu::always_inline]] std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    const std::string_view taken = take(size);
    if (taken.empty()) {
      return 0;
    }
    if (size == sizeof value) {
      std::memcpy(&value, taken.data(), sizeof value);
      return big_endian_ == (std::endian::native == std::endian::big) ? value
                                                                      : __builtin_bswap64(value);
    }
    for (std::size_t at = 0; at < size; ++at) {
      value = value << 8U | static_cast<std::uint8_t>(taken[big_endian_ ? at : size - 1 - at]);
    }
    return value;
  }

  /// A byte that gives a size, then a number of that size.
  std::uint64_t compressed() {
    const std::uint8_t size = compressed_size();
    return size == all_ones ? ~std::uint64_t{0} : fixed(size);
  }

  void skip_compressed() {
    const std::uint8_t size = compressed_size();
    take(size == all_ones ? 0 : size);
  }

  void skip_string() {
    const std::size_t length = rest_.find('\0');
    take(length == std::string_view::npos ? length : length + 1);
  }

  /// Reads a record's length, and passes over that many bytes, for which it gives a cursor.
  Cursor fields() {
    const std::uint8_t length = byte();
    Cursor inside(take(length == all_ones ? fixed(8) : length));
    inside.big_endian_ = big_endian_;
    return inside;
  }

 private:
  static constexpr std::uint8_t all_ones = 0xff;

  std::uint8_t compressed_size() {
    const std::uint8_t size = byte();
    if (size > 8 && size != all_ones) {
      garbled_ = true;
      return 0;
    }
    return size;
  }

  std::string_view rest_;
  bool big_endian_ = false;
  bool ran_out_ = false;
  bool garbled_ = false;
};

}  // namespace landfall::formats::otf2::frame
