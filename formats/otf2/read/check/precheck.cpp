#include "formats/otf2/read/check/precheck.hpp"

#include <otf2/OTF2_GeneralDefinitions.h>
#include <otf2/OTF2_IdMap.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include "formats/otf2/read/check/frames.hpp"

namespace landfall::formats::otf2 {
namespace {

using frame::Cursor;

enum class Stop : std::uint8_t { end_of_chunk, end_of_file, ran_out, garbled, bad_time };

Stop failure_of(const Cursor& cursor) {
  return cursor.ran_out() ? Stop::ran_out : Stop::garbled;
}

bool holds_numbers(Cursor fields, std::uint64_t count) {
  for (std::uint64_t index = 0; index < count && fields.good(); ++index) {
    fields.skip_compressed();
  }
  return fields.good();
}

/// Whether a definition's array fits in it. libotf2 allocates and reads by its count alone.
bool definition_fits(FileKind kind, std::uint8_t type, Cursor fields) {
  if (kind == FileKind::local_definitions && type == frame::mapping_table) {
    fields.byte();  // What it maps.
    const std::uint64_t size = fields.compressed();
    const std::uint8_t mode = fields.byte();
    return size > 0 && size <= fields.left() && mode <= OTF2_ID_MAP_SPARSE &&
           holds_numbers(fields, mode == OTF2_ID_MAP_SPARSE ? 2 * size : size);
  }
  if (type == frame::group) {
    fields.skip_compressed();  // Its id,
    fields.skip_compressed();  // name
    fields.byte();             // and type.
    const std::uint64_t members = fields.compressed();
    return holds_numbers(fields, members);
  }
  return true;
}

bool event_fits(std::uint8_t type, Cursor fields) {
  if (type == frame::attribute_list) {
    constexpr std::size_t smallest_attribute = 3;
    const std::uint64_t count = fields.compressed();
    return fields.good() && count <= fields.left() / smallest_attribute;
  }
  if (type == frame::program_begin) {
    fields.skip_compressed();  // Its name.
    const std::uint64_t arguments = fields.compressed();
    return holds_numbers(fields, arguments);
  }
  return type >= frame::first_event_type;
}

/// The file's size without the line ends or padding that some ways of copying add after its end
/// marker. libotf2 never reads that far.
std::uint64_t size_without_padding(std::istream& file, std::uint64_t size) {
  using namespace std::string_view_literals;
  constexpr std::string_view padding = "\n\r\t \x1a\0"sv;
  constexpr std::array<char, 2> end{frame::end_of_file, 1};
  std::array<char, 4096> block{};
  // Blocks overlap by a byte, since the marker has two.
  for (std::uint64_t left = size; left >= end.size();) {
    const std::uint64_t length = std::min<std::uint64_t>(left, block.size());
    const std::uint64_t offset = left - length;
    if (!file.seekg(static_cast<std::streamoff>(offset))
             .read(block.data(), static_cast<std::streamsize>(length))) {
      break;
    }
    const std::string_view bytes(block.data(), length);
    const std::size_t kept = bytes.find_last_not_of(padding) + 1;
    if (kept >= end.size()) {
      return bytes.substr(0, kept).ends_with({end.data(), end.size()}) ? offset + kept : size;
    }
    left = offset + 1;
  }
  return size;
}

class RecordWalk {
 public:
  explicit RecordWalk(const PrecheckOptions& options) : options_(options) {}

  /// `follows` is false when the chunks before this one were passed over.
  Stop chunk(std::string_view bytes, bool follows) {
    Cursor cursor(bytes);
    const bool has_header = cursor.read_header();
    const std::uint64_t first_event = cursor.fixed(8);
    const std::uint64_t last_event = cursor.fixed(8);
    if (!has_header || !cursor.good()) {
      return failure_of(cursor);
    }
    if (options_.kind != FileKind::events) {
      return definitions(cursor);
    }
    if (!follows) {
      records_passed_over_ = now_.records == 0 ? first_event - 1 : 0;
      now_.records = first_event - 1;
    }
    const Place start = now_;
    const Stop stop = first_event == now_.records + 1 ? events(cursor) : Stop::garbled;
    // A garbled length can swallow records and still end on a frame. Only the count shows that.
    if ((stop == Stop::end_of_chunk && now_.records == start.records) ||
        (stop <= Stop::end_of_file && now_.records != last_event)) {
      trusted_ = start;
      return Stop::garbled;
    }
    return stop;
  }

  /// After garbling the newest timestamp is in doubt, and so are the events that carry it.
  Precheck result(std::string damage, bool garbled) {
    const Place end = garbled && options_.kind == FileKind::events ? trusted_ : now_;
    result_.records = end.records;
    result_.times.last = end.time;
    result_.damage = std::move(damage);
    count_rows();
    return result_;
  }

 private:
  struct Place {
    std::uint64_t records = 0;
    Ticks time = 0;
  };

  Stop definitions(Cursor& cursor) {
    for (const std::uint64_t start = now_.records;; ++now_.records) {
      const std::uint8_t type = cursor.byte();
      if (type < frame::first_record_type) {
        return type == frame::end_of_chunk && cursor.good() && now_.records == start
                   ? Stop::garbled
                   : end_marker(type, cursor);
      }
      const Cursor fields = cursor.fields();
      if (!cursor.good() || !definition_fits(options_.kind, type, fields)) {
        return failure_of(cursor);
      }
    }
  }

  [[gnu::flatten]] Stop events(Cursor cursor) {
    // Copies, which can stay in registers.
    Place now = now_;
    Place trusted = trusted_;
    const Stop stop = walk_events(cursor, now, trusted);
    now_ = now;
    trusted_ = trusted;
    return stop;
  }

  Stop walk_events(Cursor cursor, Place& now, Place& trusted) {
    const TickRange plausible = options_.plausible;
    std::uint8_t previous = frame::chunk_header;
    for (;;) {
      const std::uint8_t type = cursor.byte();
      if (type < frame::first_record_type) {
        return end_marker(type, cursor);
      }
      // A chunk opens with a timestamp. An event has at most one timestamp and one attribute list.
      if (type <= previous ? previous < frame::first_event_type
                           : previous == frame::chunk_header && type != frame::timestamp) {
        return Stop::garbled;
      }
      previous = type;
      if (type == frame::timestamp) {
        const Ticks time = cursor.fixed(8);
        if (!cursor.good()) {
          return Stop::ran_out;
        }
        if (time < now.time || time < plausible.first || time > plausible.last) {
          return Stop::bad_time;
        }
        if (now.records == records_passed_over_) [[unlikely]] {
          result_.times.first = time;
        }
        trusted = now;
        now.time = time;
        continue;
      }
      if (frame::is_bare(type)) {
        cursor.skip_compressed();
      } else if (!event_fits(type, cursor.fields())) {
        return failure_of(cursor);
      }
      if (!cursor.good()) {
        return failure_of(cursor);
      }
      ++by_type_[type];
      now.records += type != frame::attribute_list;
    }
  }

  static Stop end_marker(std::uint8_t type, const Cursor& cursor) {
    if (cursor.good() && type == frame::end_of_chunk) {
      return Stop::end_of_chunk;
    }
    // One more byte closes the file. Anything after that would be silently lost.
    return type == frame::end_of_file && cursor.left() <= 1 ? Stop::end_of_file
                                                            : failure_of(cursor);
  }

  void count_rows() {
    using namespace frame;
    const auto sum = [this](auto... types) { return (by_type_.at(types) + ...); };
    result_.enters = sum(enter, calling_context_enter);
    result_.samples = sum(parameter_unsigned, calling_context_sample);
    result_.collectives =
        sum(mpi_collective_end, rma_collective_end, nonblocking_collective_request);
    result_.accesses =
        sum(rma_put, rma_get, rma_atomic, rma_request_lock, rma_group_sync, io_operation_begin);
    result_.requests = sum(mpi_send, mpi_isend, mpi_recv, mpi_irecv_request, parameter_string,
                           nonblocking_collective_request);
  }

  const PrecheckOptions& options_;
  Precheck result_;
  std::array<std::uint64_t, 256> by_type_{};
  std::uint64_t records_passed_over_ = 0;  ///< Before the first that was walked.
  Place now_;
  Place trusted_;  ///< Just before the newest timestamp.
};

}  // namespace

Precheck precheck(std::istream& file, const PrecheckOptions& options) {
  const auto whole_size =
      static_cast<std::uint64_t>(std::streamoff(file.seekg(0, std::ios::end).tellg()));
  if (!file || whole_size == 0) {
    return {.damage = file ? "is empty" : "cannot be read"};
  }
  const std::uint64_t size = size_without_padding(file, whole_size);
  const std::uint64_t last_chunk = (size - 1) / options.chunk_size;
  const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(size, options.chunk_size));
  RecordWalk walk(options);
  for (std::uint64_t chunk = 0;; ++chunk) {
    // The last chunk may hold nothing but the end marker.
    const bool jumps = options.ends_only && chunk == 1 && last_chunk > 2;
    chunk = jumps ? last_chunk - 1 : chunk;
    const std::uint64_t offset = chunk * options.chunk_size;
    const std::uint64_t length = std::min(size - offset, options.chunk_size);
    if (!file.seekg(static_cast<std::streamoff>(offset))
             .read(buffer.get(), static_cast<std::streamsize>(length))) {
      return walk.result("cannot be read to its end", false);
    }
    const Stop stop = walk.chunk({buffer.get(), length}, !jumps);
    if (stop == Stop::bad_time) {
      return walk.result("has a timestamp that is out of order", true);
    }
    // The byte that closes a file may spill into a chunk of its own.
    if (stop == Stop::end_of_file && size - offset - length <= 1) {
      return walk.result("", false);
    }
    if (chunk == last_chunk && stop != Stop::garbled) {
      return walk.result("is cut short", false);
    }
    if (stop != Stop::end_of_chunk) {
      return walk.result("is garbled", true);
    }
  }
}

Precheck precheck(const std::filesystem::path& path, const PrecheckOptions& options) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found) {
    return {.damage = "is missing", .missing = true};
  }
  // Opening a pipe would wait for ever.
  if (!error && !std::filesystem::is_regular_file(status)) {
    return {.damage = "is not a regular file"};
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return {.damage = "cannot be opened: " + std::generic_category().message(errno)};
  }
  return precheck(file, options);
}

std::vector<ChunkSample> sample_chunks(const std::filesystem::path& path, std::uint64_t chunk_size,
                                       std::uint64_t most) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error || size == 0) {
    return {};
  }
  const std::uint64_t chunks = (size - 1) / chunk_size + 1;
  const std::uint64_t count = std::min(chunks, most);
  std::ifstream file(path, std::ios::binary);
  std::vector<ChunkSample> samples;
  for (std::uint64_t index = 0; index < count; ++index) {
    constexpr std::uint64_t sample_bytes = 32 << 10;
    const std::uint64_t offset = (index == 0 ? 0 : index * (chunks - 1) / (count - 1)) * chunk_size;
    std::string bytes(std::min(size - offset, sample_bytes), '\0');
    if (!file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
      break;
    }
    const PrecheckOptions options{.chunk_size = chunk_size};
    RecordWalk walk(options);
    const Stop stop = walk.chunk(bytes, false);
    const Precheck events = walk.result("", false);
    if (stop != Stop::garbled && stop != Stop::bad_time && events.times.last > 0) {
      samples.push_back({offset, bytes.size(), events});
    }
  }
  return samples;
}

std::string precheck_anchor(std::string_view bytes) {
  if (bytes.empty()) {
    return "is empty";
  }
  Cursor cursor(bytes);
  if (!cursor.read_header() || cursor.take(4) != "OTF2" || cursor.byte() != 0) {
    return "is not an OTF2 anchor file";
  }
  const std::uint8_t layout = cursor.byte();
  cursor.take(4);  // The versions of the format and of the library.
  const std::uint64_t event_chunk = cursor.fixed(8);
  const std::uint64_t definition_chunk = cursor.fixed(8);
  const std::uint8_t substrate = cursor.byte();
  cursor.take(1 + 8 + 8);     // Compression, and the numbers of locations and definitions.
  std::uint64_t strings = 3;  // Machine, creator and description.
  for (std::uint64_t index = 0; index < strings && cursor.good(); ++index) {
    cursor.skip_string();
    if (index == 2 && layout >= 2) {
      strings += 2 * cursor.fixed(4);  // Properties.
    }
  }
  cursor.take(layout >= 2 ? 8 : 0);  // The trace's id.
  cursor.take(layout >= 3 ? 8 : 0);  // The numbers of snapshots and thumbnails.
  cursor.byte();                     // The end marker.
  if (!cursor.good()) {
    return "is cut short or garbled";
  }
  if (std::min(event_chunk, definition_chunk) < OTF2_CHUNK_SIZE_MIN ||
      std::max(event_chunk, definition_chunk) > OTF2_CHUNK_SIZE_MAX) {
    return "is garbled: it gives an impossible chunk size";
  }
  if (substrate == OTF2_SUBSTRATE_SION) {
    return "belongs to an archive in SIONlib containers, which Landfall cannot read";
  }
  return substrate == OTF2_SUBSTRATE_POSIX ? "" : "belongs to an archive without event files";
}

}  // namespace landfall::formats::otf2
