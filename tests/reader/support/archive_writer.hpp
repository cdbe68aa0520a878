// Writes OTF2 archives record by record with libotf2, including those that no tool should write:
//
//   ArchiveWriter archive(folder, {.ranks = 2});
//   archive[0].enter(10, "MPI_Send").send({.peer = 1}).leave(20);
//   archive[1].enter(15, "MPI_Recv").at(25).recv({.peer = 0}).leave(25);
//   read_archive(archive.finish());
#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::archives {

inline constexpr OTF2_CommRef world = 0;

struct Envelope {
  int peer = 0;
  int tag = 0;
  std::uint64_t bytes = 8;
  OTF2_CommRef communicator = world;
};

struct Operation {
  OTF2_CollectiveOp kind = OTF2_COLLECTIVE_OP_BARRIER;
  OTF2_CommRef communicator = world;
  std::uint32_t root = OTF2_COLLECTIVE_ROOT_NONE;
  std::uint64_t bytes = 0;
};

struct ArchiveOptions {
  int ranks = 2;
  /// Landfall's completion timing. Empty for an archive as another tool writes it.
  std::string timing;
  std::string format_version = "1";
  std::uint64_t ticks_per_second = 1'000'000'000;
  std::uint64_t chunk_size = OTF2_CHUNK_SIZE_MIN;
  /// What EZTrace does: ids far apart, MPI functions as user code, two groups with one id.
  bool untidy = false;
  bool defines_world = true;
  /// libotf2 adds a BufferFlush record whenever it writes a chunk out.
  bool records_flushes = false;
};

class ArchiveWriter;

/// Each record is written at the time last given, with the attributes given since the last record.
class ThreadWriter {
 public:
  ThreadWriter(ArchiveWriter& archive, OTF2_LocationRef id);

  ThreadWriter& at(OTF2_TimeStamp time);
  ThreadWriter& with(const char* attribute, std::uint64_t value, OTF2_Type type = OTF2_TYPE_UINT64);
  ThreadWriter& with_flag(const char* attribute) { return with(attribute, 1, OTF2_TYPE_UINT8); }
  ThreadWriter& with(const Envelope& envelope);

  ThreadWriter& enter(OTF2_TimeStamp time, std::string_view region);
  /// By default the region that was entered last.
  ThreadWriter& leave(OTF2_TimeStamp time, std::string_view region = {});
  ThreadWriter& call(OTF2_TimeStamp begin, OTF2_TimeStamp end, std::string_view region) {
    return enter(begin, region).leave(end);
  }

  ThreadWriter& send(const Envelope& to);
  ThreadWriter& recv(const Envelope& from);
  ThreadWriter& isend(const Envelope& to, std::uint64_t request);
  ThreadWriter& irecv(const Envelope& from, std::uint64_t request);
  ThreadWriter& isend_complete(std::uint64_t request) {
    return record(OTF2_EvtWriter_MpiIsendComplete, request);
  }
  ThreadWriter& irecv_request(std::uint64_t request) {
    return record(OTF2_EvtWriter_MpiIrecvRequest, request);
  }
  ThreadWriter& collective(const Operation& operation = {});
  ThreadWriter& collective_complete(const Operation& operation, std::uint64_t request);
  ThreadWriter& parameter(const char* name, std::string_view value = "");

  /// Any other record, by libotf2's function for it.
  template <class... Fields, class... Values>
  ThreadWriter& record(OTF2_ErrorCode (*write)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp,
                                               Fields...),
                       Values... values) {
    return checked(write(events_, attributes_.get(), now_, static_cast<Fields>(values)...));
  }

  /// Makes the archive say that this thread's clock is behind by `first` ticks at time 0 and by
  /// `second` at `second_time`.
  void clock_offsets(std::int64_t first, OTF2_TimeStamp second_time, std::int64_t second);
  /// Makes the archive say that this thread's id `i` stands for `global_ids[i]`.
  void map_ids(OTF2_MappingType type, const std::vector<std::uint32_t>& global_ids);
  /// Writes its files now, which frees their buffers.
  void close();

 private:
  friend class ArchiveWriter;

  ThreadWriter& checked(OTF2_ErrorCode code);

  ArchiveWriter& archive_;
  OTF2_LocationRef id_;
  OTF2_EvtWriter* events_;
  std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes_;
  OTF2_TimeStamp now_ = 0;
  std::uint64_t count_ = 0;
  std::vector<OTF2_RegionRef> entered_;
};

class ArchiveWriter {
 public:
  ArchiveWriter(const std::filesystem::path& folder, ArchiveOptions options);
  ArchiveWriter(const ArchiveWriter&) = delete;

  const ArchiveOptions& options() const { return options_; }
  ThreadWriter& operator[](int rank) { return thread(rank, 0); }
  ThreadWriter& thread(int rank, int index);

  OTF2_StringRef string(std::string_view text);
  /// Names that begin with "MPI_" get MPI's paradigm.
  OTF2_RegionRef region(std::string_view name);
  OTF2_GroupRef group(const std::vector<std::uint64_t>& ranks,
                      OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP,
                      OTF2_GroupFlag flags = OTF2_GROUP_FLAG_NONE);
  OTF2_CommRef communicator(OTF2_GroupRef group, OTF2_GroupRef other = OTF2_UNDEFINED_GROUP);
  /// A call site as Landfall writes it.
  OTF2_CallingContextRef site(std::string_view function, std::string_view file, std::uint32_t line);
  void property(int rank, const std::string& name, const std::string& value);
  /// For any other definition.
  OTF2_GlobalDefWriter* definitions() { return definitions_; }

  /// Returns the anchor file.
  std::filesystem::path finish();

 private:
  friend class ThreadWriter;

  std::uint32_t spread(std::size_t index) const;
  OTF2_AttributeRef attribute(const char* name, OTF2_Type type);
  void define_processes();

  std::filesystem::path folder_;
  ArchiveOptions options_;
  std::unique_ptr<OTF2_Archive, decltype(&OTF2_Archive_Close)> archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::map<OTF2_LocationRef, ThreadWriter> threads_;
  std::map<std::string, OTF2_StringRef, std::less<>> strings_;
  std::map<std::string, OTF2_RegionRef, std::less<>> regions_;
  std::map<std::string_view, OTF2_AttributeRef> attributes_;
  std::map<std::pair<int, std::string>, std::string> properties_;
  std::uint32_t next_group_ = 1;
  std::uint32_t next_communicator_ = 0;
  std::uint32_t next_site_ = 0;
  OTF2_TimeStamp first_time_ = OTF2_UNDEFINED_TIMESTAMP;
  OTF2_TimeStamp last_time_ = 0;
};

}  // namespace landfall::archives
