#include "tests/reader/support/archive_writer.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "formats/otf2/errors.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::archives {
namespace {

namespace otf2 = formats::otf2;

constexpr std::string_view what = "writing a test archive";

void check(OTF2_ErrorCode code) {
  otf2::check(code, what);
}

OTF2_FlushType always_flush(void*, OTF2_FileType, OTF2_LocationRef, void*, bool) {
  return OTF2_FLUSH;
}

OTF2_TimeStamp end_of_flush(void* last_time, OTF2_FileType, OTF2_LocationRef) {
  return *static_cast<OTF2_TimeStamp*>(last_time);
}

void* allocate_one_chunk(void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t size) {
  return *chunk != nullptr ? nullptr : *chunk = std::malloc(size);
}

void free_chunk(void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
  std::free(std::exchange(*chunk, nullptr));
}

constexpr OTF2_FlushCallbacks silent_flushes{always_flush, nullptr};
constexpr OTF2_FlushCallbacks recorded_flushes{always_flush, end_of_flush};
constexpr OTF2_MemoryCallbacks one_chunk{allocate_one_chunk, free_chunk};

/// As Score-P numbers them.
OTF2_LocationRef location_of(int rank, int thread) {
  return static_cast<OTF2_LocationRef>(thread) << 32U | static_cast<OTF2_LocationRef>(rank);
}

OTF2_Archive* open(const std::filesystem::path& folder, std::uint64_t chunk_size) {
  otf2::capture_errors();
  return otf2::checked(OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, chunk_size,
                                         chunk_size, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
                       what);
}

}  // namespace

ThreadWriter::ThreadWriter(ArchiveWriter& archive, OTF2_LocationRef id)
    : archive_(archive),
      id_(id),
      events_(otf2::checked(OTF2_Archive_GetEvtWriter(archive.archive_.get(), id), what)),
      attributes_(OTF2_AttributeList_New(), OTF2_AttributeList_Delete) {}

ThreadWriter& ThreadWriter::checked(OTF2_ErrorCode code) {
  check(code);
  ++count_;
  return *this;
}

ThreadWriter& ThreadWriter::at(OTF2_TimeStamp time) {
  now_ = time;
  archive_.first_time_ = std::min(archive_.first_time_, time);
  archive_.last_time_ = std::max(archive_.last_time_, time);
  return *this;
}

ThreadWriter& ThreadWriter::with(const char* attribute, std::uint64_t value, OTF2_Type type) {
  OTF2_AttributeValue typed{};
  if (type == OTF2_TYPE_UINT64) {
    typed.uint64 = value;
  } else if (type == OTF2_TYPE_UINT8) {
    typed.uint8 = static_cast<std::uint8_t>(value);
  } else {
    typed.uint32 = static_cast<std::uint32_t>(value);
  }
  check(OTF2_AttributeList_AddAttribute(attributes_.get(), archive_.attribute(attribute, type),
                                        type, typed));
  return *this;
}

ThreadWriter& ThreadWriter::with(const Envelope& envelope) {
  return with(otf2::attribute::communicator, envelope.communicator, OTF2_TYPE_COMM)
      .with(otf2::attribute::peer, static_cast<std::uint32_t>(envelope.peer), OTF2_TYPE_INT32)
      .with(otf2::attribute::tag, static_cast<std::uint32_t>(envelope.tag), OTF2_TYPE_INT32);
}

ThreadWriter& ThreadWriter::enter(OTF2_TimeStamp time, std::string_view region) {
  entered_.push_back(archive_.region(region));
  return at(time).record(OTF2_EvtWriter_Enter, entered_.back());
}

ThreadWriter& ThreadWriter::leave(OTF2_TimeStamp time, std::string_view region) {
  if (!region.empty()) {
    return at(time).record(OTF2_EvtWriter_Leave, archive_.region(region));
  }
  at(time).record(OTF2_EvtWriter_Leave, entered_.back());
  entered_.pop_back();
  return *this;
}

ThreadWriter& ThreadWriter::send(const Envelope& to) {
  return record(OTF2_EvtWriter_MpiSend, to.peer, to.communicator, to.tag, to.bytes);
}

ThreadWriter& ThreadWriter::recv(const Envelope& from) {
  return record(OTF2_EvtWriter_MpiRecv, from.peer, from.communicator, from.tag, from.bytes);
}

ThreadWriter& ThreadWriter::isend(const Envelope& to, std::uint64_t request) {
  return record(OTF2_EvtWriter_MpiIsend, to.peer, to.communicator, to.tag, to.bytes, request);
}

ThreadWriter& ThreadWriter::irecv(const Envelope& from, std::uint64_t request) {
  return record(OTF2_EvtWriter_MpiIrecv, from.peer, from.communicator, from.tag, from.bytes,
                request);
}

ThreadWriter& ThreadWriter::collective(const Operation& operation) {
  return record(OTF2_EvtWriter_MpiCollectiveBegin)
      .record(OTF2_EvtWriter_MpiCollectiveEnd, operation.kind, operation.communicator,
              operation.root, operation.bytes, operation.bytes);
}

ThreadWriter& ThreadWriter::collective_complete(const Operation& operation, std::uint64_t request) {
  return record(OTF2_EvtWriter_NonBlockingCollectiveComplete, operation.kind,
                operation.communicator, operation.root, operation.bytes, operation.bytes, request);
}

ThreadWriter& ThreadWriter::parameter(const char* name, std::string_view value) {
  const bool is_new = !archive_.strings_.contains(name);
  const OTF2_StringRef id = archive_.string(name);
  if (is_new) {
    check(OTF2_GlobalDefWriter_WriteParameter(archive_.definitions_, id, id,
                                              OTF2_PARAMETER_TYPE_STRING));
  }
  return record(OTF2_EvtWriter_ParameterString, id, archive_.string(value));
}

void ThreadWriter::clock_offsets(std::int64_t first, OTF2_TimeStamp second_time,
                                 std::int64_t second) {
  OTF2_DefWriter* local = OTF2_Archive_GetDefWriter(archive_.archive_.get(), id_);
  check(OTF2_DefWriter_WriteClockOffset(local, 0, first, 0));
  check(OTF2_DefWriter_WriteClockOffset(local, second_time, second, 0));
}

void ThreadWriter::map_ids(OTF2_MappingType type, const std::vector<std::uint32_t>& global_ids) {
  const std::unique_ptr<OTF2_IdMap, decltype(&OTF2_IdMap_Free)> map(
      OTF2_IdMap_CreateFromUint32Array(global_ids.size(), global_ids.data(), false),
      OTF2_IdMap_Free);
  check(OTF2_DefWriter_WriteMappingTable(OTF2_Archive_GetDefWriter(archive_.archive_.get(), id_),
                                         type, map.get()));
}

void ThreadWriter::close() {
  if (events_ != nullptr) {
    OTF2_Archive* archive = archive_.archive_.get();
    check(OTF2_Archive_CloseEvtWriter(archive, std::exchange(events_, nullptr)));
    check(OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, id_)));
  }
}

ArchiveWriter::ArchiveWriter(const std::filesystem::path& folder, ArchiveOptions options)
    : folder_(folder),
      options_(std::move(options)),
      archive_(open(folder, options_.chunk_size), OTF2_Archive_Close) {
  check(OTF2_Archive_SetFlushCallbacks(
      archive_.get(), options_.records_flushes ? &recorded_flushes : &silent_flushes, &last_time_));
  check(OTF2_Archive_SetMemoryCallbacks(archive_.get(), &one_chunk, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
  check(OTF2_Archive_OpenEvtFiles(archive_.get()));
  check(OTF2_Archive_OpenDefFiles(archive_.get()));
  definitions_ = otf2::checked(OTF2_Archive_GetGlobalDefWriter(archive_.get()), what);

  std::vector<std::uint64_t> ranks(static_cast<std::size_t>(options_.ranks));
  std::iota(ranks.begin(), ranks.end(), 0);
  if (options_.defines_world) {
    next_group_ = 0;
    group(ranks, OTF2_GROUP_TYPE_COMM_LOCATIONS);
    next_group_ = options_.untidy ? 0 : 1;
  }
  communicator(group(ranks));

  if (!options_.timing.empty()) {
    check(OTF2_Archive_SetProperty(archive_.get(), otf2::format_version_property,
                                   options_.format_version.c_str(), false));
    for (int rank = 0; rank < options_.ranks; ++rank) {
      property(rank, otf2::rank_property::ending, "finalized");
      property(rank, otf2::rank_property::timing, options_.timing);
    }
  }
}

ThreadWriter& ArchiveWriter::thread(int rank, int index) {
  const OTF2_LocationRef id = location_of(rank, index);
  return threads_.try_emplace(id, *this, id).first->second;
}

std::uint32_t ArchiveWriter::spread(std::size_t index) const {
  constexpr std::size_t far = 536'870'911;
  return static_cast<std::uint32_t>(options_.untidy ? index % 4 * far + index / 4 : index);
}

OTF2_StringRef ArchiveWriter::string(std::string_view text) {
  const auto [entry, is_new] = strings_.emplace(text, spread(strings_.size()));
  if (is_new) {
    check(OTF2_GlobalDefWriter_WriteString(definitions_, entry->second, entry->first.c_str()));
  }
  return entry->second;
}

OTF2_RegionRef ArchiveWriter::region(std::string_view name) {
  if (const auto found = regions_.find(name); found != regions_.end()) {
    return found->second;
  }
  const OTF2_RegionRef id = spread(regions_.size());
  const bool mpi = name.starts_with("MPI_") && !options_.untidy;
  check(OTF2_GlobalDefWriter_WriteRegion(
      definitions_, id, string(name), string(name), string(""), OTF2_REGION_ROLE_FUNCTION,
      mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE, string(""), 0, 0));
  regions_.emplace(name, id);
  return id;
}

OTF2_AttributeRef ArchiveWriter::attribute(const char* name, OTF2_Type type) {
  const auto [entry, is_new] = attributes_.try_emplace(name, spread(attributes_.size()));
  if (is_new) {
    check(OTF2_GlobalDefWriter_WriteAttribute(definitions_, entry->second, string(name), string(""),
                                              type));
  }
  return entry->second;
}

OTF2_GroupRef ArchiveWriter::group(const std::vector<std::uint64_t>& ranks, OTF2_GroupType type,
                                   OTF2_GroupFlag flags) {
  check(OTF2_GlobalDefWriter_WriteGroup(definitions_, next_group_, string(""), type,
                                        OTF2_PARADIGM_MPI, flags,
                                        static_cast<std::uint32_t>(ranks.size()), ranks.data()));
  return next_group_++;
}

OTF2_CommRef ArchiveWriter::communicator(OTF2_GroupRef group, OTF2_GroupRef other) {
  const OTF2_CommRef id = spread(next_communicator_++);
  const OTF2_StringRef name = string(id == world ? "MPI_COMM_WORLD" : "");
  check(other == OTF2_UNDEFINED_GROUP
            ? OTF2_GlobalDefWriter_WriteComm(definitions_, id, name, group, OTF2_UNDEFINED_COMM,
                                             OTF2_COMM_FLAG_NONE)
            : OTF2_GlobalDefWriter_WriteInterComm(definitions_, id, name, group, other, world,
                                                  OTF2_COMM_FLAG_NONE));
  return id;
}

OTF2_CallingContextRef ArchiveWriter::site(std::string_view function, std::string_view file,
                                           std::uint32_t line) {
  const OTF2_CallingContextRef id = next_site_++;
  if (!file.empty()) {
    check(OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions_, id, string(file), line));
  }
  check(OTF2_GlobalDefWriter_WriteCallingContext(
      definitions_, id, region(function), file.empty() ? OTF2_UNDEFINED_SOURCE_CODE_LOCATION : id,
      OTF2_UNDEFINED_CALLING_CONTEXT));
  const auto describe = [&](const char* name, OTF2_Type type, OTF2_AttributeValue value) {
    check(OTF2_GlobalDefWriter_WriteCallingContextProperty(definitions_, id, string(name), type,
                                                           value));
  };
  describe(otf2::site_property::function, OTF2_TYPE_STRING, {.stringRef = string(function)});
  describe(otf2::site_property::module, OTF2_TYPE_STRING, {.stringRef = string("app")});
  describe(otf2::site_property::offset, OTF2_TYPE_UINT64, {.uint64 = line});
  return id;
}

void ArchiveWriter::property(int rank, const std::string& name, const std::string& value) {
  properties_[{rank, name}] = value;
}

void ArchiveWriter::define_processes() {
  check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, 0, string("alpha"), string("node"),
                                                 OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  for (int rank = 0; rank < options_.ranks; ++rank) {
    thread(rank, 0);
    check(OTF2_GlobalDefWriter_WriteLocationGroup(
        definitions_, static_cast<OTF2_LocationGroupRef>(rank),
        string("Rank " + std::to_string(rank)), OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
        OTF2_UNDEFINED_LOCATION_GROUP));
  }
  for (auto& [id, thread] : threads_) {
    thread.close();
    const std::uint64_t declared = options_.untidy ? 2 : thread.count_;
    check(OTF2_GlobalDefWriter_WriteLocation(
        definitions_, id, string("Thread " + std::to_string(id >> 32U)),
        OTF2_LOCATION_TYPE_CPU_THREAD, declared, static_cast<OTF2_LocationGroupRef>(id)));
  }
  for (const auto& [key, value] : properties_) {
    check(OTF2_GlobalDefWriter_WriteLocationGroupProperty(
        definitions_, static_cast<OTF2_LocationGroupRef>(key.first), string(key.second),
        OTF2_TYPE_STRING, {.stringRef = string(value)}));
  }
}

std::filesystem::path ArchiveWriter::finish() {
  define_processes();
  check(OTF2_GlobalDefWriter_WriteClockProperties(definitions_, options_.ticks_per_second,
                                                  first_time_, last_time_ - first_time_,
                                                  OTF2_UNDEFINED_TIMESTAMP));
  check(OTF2_Archive_CloseEvtFiles(archive_.get()));
  check(OTF2_Archive_CloseDefFiles(archive_.get()));
  check(OTF2_Archive_Close(archive_.release()));
  return folder_ / "traces.otf2";
}

}  // namespace landfall::archives
