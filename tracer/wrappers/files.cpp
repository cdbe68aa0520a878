// MPI-IO. The wrappers also keep ROMIO's own collectives out of the trace.
#include <filesystem>
#include <optional>

#include "tracer/wrappers/communicator_calls.hpp"

namespace landfall::tracer {
namespace {

using journal::AccessOp;
using journal::CollectiveOp;
using journal::PackedOperation;
using journal::flag::by_all;
using journal::flag::has_request;

OpenFile* file_of(Session& session, MPI_File handle) {
  return session.handles.files.find(key_of(handle));
}

/// Records the start of a collective on the file. Returns null, and records nothing, for an unknown
/// handle.
OpenFile* begin_on_file(Call& call, MPI_File handle, CollectiveOp op = CollectiveOp::file_call) {
  OpenFile* file = file_of(call.session, handle);
  if (file != nullptr) {
    call.begin(collective_on(file->number, op));
  }
  return file;
}

std::int32_t file_mode(int mode) {
  return ((mode & MPI_MODE_WRONLY) == 0 ? journal::may_read : 0) |
         ((mode & MPI_MODE_RDONLY) == 0 ? journal::may_write : 0) |
         ((mode & MPI_MODE_CREATE) != 0 ? journal::may_create : 0);
}

struct OpenFileCall {
  static void run(Mpi& mpi, MPI_Comm parent, const char* path, int mode, MPI_Info info,
                  MPI_File* variable) {
    Call call(mpi);
    const PackedOperation begun = begin_on(call, parent, CollectiveOp::file_call);
    if (call.returned(mpi(parent, path, mode, info, variable)) && begun) {
      // Traces get attached to public reports, so the folder stays out.
      const std::uint32_t number = call.session.communicators.add_child(
          parent, journal::ContextKind::file, std::filesystem::path(path).filename());
      OpenFile& file = call.session.handles.files[key_of(*variable)];
      file.number = number;
      file.displacement = 0;
      file.unit = 1;
      file.is_sequential = (mode & MPI_MODE_SEQUENTIAL) != 0;
      file.size.open(path, (mode & MPI_MODE_RDONLY) != 0);
      journal::Operation opened = PackedOperation::access(AccessOp::file_opened, number).unpacked();
      opened.tag = file_mode(mode);
      call.did(PackedOperation::of(opened));
      call.pause_since_return();
    }
  }
};

struct CloseFile {
  static void run(Mpi& mpi, MPI_File* variable) {
    Call call(mpi);
    const OpenFile* file =
        variable != nullptr ? begin_on_file(call, *variable, CollectiveOp::close_file) : nullptr;
    // Another thread may be given the handle at once.
    const std::uint32_t number = file != nullptr ? file->number : journal::no_number;
    if (call.returned(mpi(variable)) && file != nullptr) {
      call.session.communicators.release(number);
    }
  }
};

struct OnAllRanks {
  static void run(Mpi& mpi, MPI_File file, auto... rest) {
    Call call(mpi);
    begin_on_file(call, file);
    call.returned(mpi(file, rest...));
  }
};

struct SetSize {
  static void run(Mpi& mpi, MPI_File handle, MPI_Offset size) {
    if (OpenFile* file = file_of(mpi.session, handle)) {
      file->size.forget();
    }
    OnAllRanks::run(mpi, handle, size);
  }
};

struct SetView {
  static void run(Mpi& mpi, MPI_File handle, MPI_Offset displacement, MPI_Datatype unit,
                  MPI_Datatype pattern, const char* representation, MPI_Info info) {
    Call call(mpi);
    OpenFile* file = begin_on_file(call, handle);
    if (call.returned(mpi(handle, displacement, unit, pattern, representation, info)) &&
        file != nullptr) {
      const bool has_no_holes = unit == pattern && is_safe_type(unit) && is_predefined(unit) &&
                                displacement >= 0 && std::string_view(representation) == "native";
      file->displacement = static_cast<std::uint64_t>(displacement);
      file->unit = has_no_holes ? bytes_of(1, unit) : 0;
    }
  }
};

struct EndSplit {
  static void run(Mpi& mpi, MPI_File handle, auto... rest) {
    Call call(mpi);
    const OpenFile* file = begin_on_file(call, handle);
    if (call.returned(mpi(handle, rest...)) && file != nullptr) {
      call.did(PackedOperation::access(AccessOp::end_split, file->number));
    }
  }
};

/// What the arguments after the file say of a transfer.
struct FilePart {
  MPI_Count count;
  MPI_Datatype type;
  std::optional<MPI_Offset> offset;
};

FilePart file_part(const void*, MPI_Count count, MPI_Datatype type, auto...) {
  return {count, type, std::nullopt};
}

FilePart file_part(MPI_Offset offset, const void*, MPI_Count count, MPI_Datatype type, auto...) {
  return {count, type, offset};
}

/// Where a read without an offset begins.
enum class Pointer : std::uint8_t { individual, shared };

/// Works out how many bytes a read really got: from its status if that can be trusted, or else from
/// its offset and the file's size.
class ReadSize {
 public:
  ReadSize() = default;
  /// Make it before the read. Set `is_plain` if the read is independent and blocking.
  ReadSize(Session& session, MPI_File handle, const FilePart& part, Pointer pointer, bool is_plain)
      : file_(file_of(session, handle)) {
    if (file_ == nullptr || file_->unit == 0 || session.off_since() != 0) {
      return;
    }
    trusts_status_ = is_plain && is_safe_type(part.type) && is_predefined(part.type);
    MPI_Offset offset = part.offset.value_or(-1);
    if (!trusts_status_ && !part.offset && pointer == Pointer::individual &&
        !file_->is_sequential && OWN(MPI_File_get_position)(handle, &offset) != MPI_SUCCESS) {
      offset = -1;
    }
    is_located_ = offset >= 0;
    if (is_located_) {
      begin_ = file_->displacement + static_cast<std::uint64_t>(offset) * file_->unit;
    }
  }

  /// Call it after the read has returned. `status` is null for one that is still under way. Empty
  /// if the size is not known.
  std::optional<std::uint64_t> of(Call& call, std::uint64_t asked, const MPI_Status* status) const {
    if (status != nullptr && (trusts_status_ || bytes_in(*status) < asked)) {
      return std::min(asked, bytes_in(*status));
    }
    if (asked == 0 || (is_located_ && file_->size.reaches(begin_ + asked))) {
      return asked;
    }
    if (!is_located_) {
      return std::nullopt;
    }
    const std::optional<std::uint64_t> size = file_->size.refresh();
    call.pause_since_return();
    return size ? std::optional(std::min(asked, *size - std::min(*size, begin_))) : std::nullopt;
  }

 private:
  OpenFile* file_ = nullptr;
  bool trusts_status_ = false;
  bool is_located_ = false;  ///< Only under a view without holes.
  std::uint64_t begin_ = 0;  ///< In bytes.
};

template <AccessOp op, std::uint8_t flags = 0, Pointer pointer = Pointer::individual>
struct MoveData {
  [[gnu::flatten]] static void run(Mpi& mpi, MPI_File handle, auto... rest) {
    const FilePart part = file_part(rest...);
    constexpr bool reads = op == AccessOp::read || op == AccessOp::begin_read;
    const ReadSize read =
        reads ? ReadSize(mpi.session, handle, part, pointer, flags == 0) : ReadSize();
    Call call(mpi);
    const OpenFile* file =
        flags == by_all ? begin_on_file(call, handle) : file_of(call.session, handle);
    // A read ends early at the end of the file.
    constexpr bool may_fall_short = op == AccessOp::read && (flags & has_request) == 0;
    [[maybe_unused]] MPI_Status own{};
    [[maybe_unused]] MPI_Status* status = nullptr;
    int code = MPI_SUCCESS;
    if constexpr (may_fall_short) {
      status = or_own(from_end<0>(rest...), own);
      code = call_with_status(mpi, status, handle, rest...);
    } else {
      code = mpi(handle, rest...);
    }
    if (!call.returned(code)) {
      return;
    }
    if (file != nullptr) [[likely]] {
      std::uint64_t bytes = call.thread.accepted_size(part.count, part.type);
      std::uint8_t all_flags = flags;
      if constexpr (reads) {
        const std::optional<std::uint64_t> got = read.of(call, bytes, status);
        bytes = got.value_or(bytes);
        all_flags |= got ? journal::flag::size_known : journal::flag::size_as_asked;
      }
      PackedOperation transfer =
          PackedOperation::access(op, file->number, journal::any, bytes, all_flags);
      if (part.offset && file->unit != 0) {
        transfer.envelope =
            file->displacement + static_cast<std::uint64_t>(*part.offset) * file->unit;
      }
      call.did(transfer);
    }
    if constexpr ((flags & has_request) != 0) {
      post(call, from_end<0>(rest...),
           (flags & by_all) != 0 && file != nullptr
               ? collective_on(file->number, CollectiveOp::file_call)
               : PackedOperation::of({.kind = journal::Kind::other}));
    }
  }
};

}  // namespace

LANDFALL_WRAP(MPI_File_close, 1, CloseFile)
LANDFALL_WRAP(MPI_File_delete, 2, Timed)
LANDFALL_WRAP(MPI_File_get_position_shared, 2, Timed)
LANDFALL_WRAP(MPI_File_get_size, 2, Timed)
LANDFALL_WRAP_LARGE(MPI_File_iread, 5, MoveData<AccessOp::read, has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iread_all, 5, MoveData<AccessOp::read, by_all | has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iread_at, 6, MoveData<AccessOp::read, has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iread_at_all, 6, MoveData<AccessOp::read, by_all | has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iread_shared, 5,
                    MoveData<AccessOp::read, has_request, Pointer::shared>)
LANDFALL_WRAP_LARGE(MPI_File_iwrite, 5, MoveData<AccessOp::write, has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iwrite_all, 5, MoveData<AccessOp::write, by_all | has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iwrite_at, 6, MoveData<AccessOp::write, has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iwrite_at_all, 6, MoveData<AccessOp::write, by_all | has_request>)
LANDFALL_WRAP_LARGE(MPI_File_iwrite_shared, 5, MoveData<AccessOp::write, has_request>)
LANDFALL_WRAP(MPI_File_open, 5, OpenFileCall)
LANDFALL_WRAP(MPI_File_preallocate, 2, OnAllRanks)
LANDFALL_WRAP_LARGE(MPI_File_read, 5, MoveData<AccessOp::read>)
LANDFALL_WRAP_LARGE(MPI_File_read_all, 5, MoveData<AccessOp::read, by_all>)
LANDFALL_WRAP_LARGE(MPI_File_read_all_begin, 4, MoveData<AccessOp::begin_read, by_all>)
LANDFALL_WRAP(MPI_File_read_all_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_read_at, 6, MoveData<AccessOp::read>)
LANDFALL_WRAP_LARGE(MPI_File_read_at_all, 6, MoveData<AccessOp::read, by_all>)
LANDFALL_WRAP_LARGE(MPI_File_read_at_all_begin, 5, MoveData<AccessOp::begin_read, by_all>)
LANDFALL_WRAP(MPI_File_read_at_all_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_read_ordered, 5, MoveData<AccessOp::read, by_all, Pointer::shared>)
LANDFALL_WRAP_LARGE(MPI_File_read_ordered_begin, 4,
                    MoveData<AccessOp::begin_read, by_all, Pointer::shared>)
LANDFALL_WRAP(MPI_File_read_ordered_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_read_shared, 5, MoveData<AccessOp::read, 0, Pointer::shared>)
LANDFALL_WRAP(MPI_File_seek, 3, Timed)
LANDFALL_WRAP(MPI_File_seek_shared, 3, OnAllRanks)
LANDFALL_WRAP(MPI_File_set_atomicity, 2, OnAllRanks)
LANDFALL_WRAP(MPI_File_set_info, 2, OnAllRanks)
LANDFALL_WRAP(MPI_File_set_size, 2, SetSize)
LANDFALL_WRAP(MPI_File_set_view, 6, SetView)
LANDFALL_WRAP(MPI_File_sync, 1, OnAllRanks)
LANDFALL_WRAP_LARGE(MPI_File_write, 5, MoveData<AccessOp::write>)
LANDFALL_WRAP_LARGE(MPI_File_write_all, 5, MoveData<AccessOp::write, by_all>)
LANDFALL_WRAP_LARGE(MPI_File_write_all_begin, 4, MoveData<AccessOp::begin_write, by_all>)
LANDFALL_WRAP(MPI_File_write_all_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_write_at, 6, MoveData<AccessOp::write>)
LANDFALL_WRAP_LARGE(MPI_File_write_at_all, 6, MoveData<AccessOp::write, by_all>)
LANDFALL_WRAP_LARGE(MPI_File_write_at_all_begin, 5, MoveData<AccessOp::begin_write, by_all>)
LANDFALL_WRAP(MPI_File_write_at_all_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_write_ordered, 5, MoveData<AccessOp::write, by_all>)
LANDFALL_WRAP_LARGE(MPI_File_write_ordered_begin, 4, MoveData<AccessOp::begin_write, by_all>)
LANDFALL_WRAP(MPI_File_write_ordered_end, 3, EndSplit)
LANDFALL_WRAP_LARGE(MPI_File_write_shared, 5, MoveData<AccessOp::write>)

}  // namespace landfall::tracer
