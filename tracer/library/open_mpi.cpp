#include "tracer/library/open_mpi.hpp"

#include <cstdlib>
#include <utility>

namespace landfall::tracer::open_mpi {
namespace {

constexpr std::size_t word = sizeof(void*);

template <class Signature>
Signature* exported(const char* name) {
  return reinterpret_cast<Signature*>(find_function(name));
}

/// The start of ompi_group_t.
struct GroupObject {
  static constexpr std::uint32_t is_dense = 4;

  std::uintptr_t base[2];
  int size;
  int own_rank;
  int fortran_handle;
  const std::uintptr_t* members;
  std::uint32_t flags;
};

/// The start of ompi_proc_t.
struct ProcessObject {
  std::uintptr_t base[5];
  std::uint32_t job;
  int rank;
};

auto* create_group_function() {
  return exported<int(MPI_Comm, MPI_Group, int, MPI_Comm*)>("ompi_comm_create_group");
}

std::atomic<bool> has_test_callback_run;

int test_callback(void*) {
  has_test_callback_run = true;
  return 0;
}

/// A parameter's name and value, from lines such as "mca:btl:tcp:param:NAME:value:VALUE".
std::optional<std::pair<std::string, std::string>> dump_parameter(int index) {
  constexpr int parsable = 1;
  const auto dump = exported<int(int, char***, int)>("mca_base_var_dump");
  char** lines = nullptr;
  if (dump == nullptr || dump(index, &lines, parsable) != 0) {
    return std::nullopt;
  }
  std::string line;
  bool is_synonym = false;
  for (char** next = lines; *next != nullptr; ++next) {
    line = next == lines ? *next : line;
    is_synonym |= std::string_view(*next).find(":synonym_of:") != std::string_view::npos;
    std::free(*next);
  }
  std::free(static_cast<void*>(lines));

  constexpr std::string_view name_marker = ":param:";
  constexpr std::string_view value_marker = ":value:";
  const std::size_t name = line.find(name_marker);
  const std::size_t value = line.find(value_marker, name);
  if (value == std::string::npos || is_synonym) {
    return std::nullopt;
  }
  return std::pair(line.substr(0, value).substr(name + name_marker.size()),
                   line.substr(value + value_marker.size()));
}

}  // namespace

// A request object ends in its status, and then these words:
//   complete, state, index, start, free, cancel, callback, callback data, communicator
std::string RequestHook::verify() {
  constexpr std::size_t size_in_class = 7;
  const auto* request_class =
      static_cast<const std::size_t*>(find_variable("ompi_request_t_class"));
  const std::size_t size = request_class != nullptr ? request_class[size_in_class] : 0;
  if (size < 12 * word || size > 64 * word || size % word != 0) {
    return "this Open MPI does not give the size of its requests";
  }
  complete_offset_ = size - 9 * word;
  callback_offset_ = size - 3 * word;

  if (!has_expected_layout(size)) {
    return "this Open MPI's requests have an unknown layout";
  }
  return is_callback_called() ? "" : "this Open MPI did not call the completion callback";
}

// Neither of the two checks sends a message, makes a communicator or drives progress.
bool RequestHook::has_expected_layout(std::size_t size) const {
  MPI_Request request{};
  OWN(MPI_Recv_init)(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
  const std::uint64_t object = key_of(request);
  const bool looks_right = field<std::uint64_t>(object, size - word) == key_of(MPI_COMM_SELF) &&
                           field<Callback>(object, callback_offset_) == nullptr &&
                           is_complete(object);  // A persistent request is complete until started.
  OWN(MPI_Request_free)(&request);
  return looks_right;
}

// A generalized request completes by the same code as any other, but at once and on every
// transport.
bool RequestHook::is_callback_called() {
  const auto note_status = [](void* place, MPI_Status* status) {
    *static_cast<const MPI_Status**>(place) = status;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_SUCCESS;
  };
  const auto on_free = [](void*) { return MPI_SUCCESS; };
  const auto on_cancel = [](void*, int) { return MPI_SUCCESS; };
  const MPI_Status* status = nullptr;
  MPI_Request request{};
  OWN(MPI_Grequest_start)(note_status, on_free, on_cancel, static_cast<void*>(&status), &request);
  const std::uint64_t object = key_of(request);
  if (field<std::uintptr_t>(object, complete_offset_) == 0) {
    install(object, test_callback);
  }
  OWN(MPI_Grequest_complete)(request);
  const bool works = has_test_callback_run && is_complete(object);
  const MPI_Status* expected = &status_of(object);
  OWN(MPI_Wait)(&request, MPI_STATUS_IGNORE);
  has_status_ = works && status == expected;
  return works;
}

std::vector<int> guess_world_ranks(MPI_Group group) {
  const auto& object = *reinterpret_cast<const GroupObject*>(key_of(group));
  int size = 0;
  int own_rank = 0;
  OWN(MPI_Group_size)(group, &size);
  OWN(MPI_Group_rank)(group, &own_rank);
  if (object.size != size || object.own_rank != own_rank || object.members == nullptr ||
      (object.flags & GroupObject::is_dense) == 0) {
    return {};
  }
  std::vector<int> ranks;
  for (const std::uintptr_t member : std::span(object.members, static_cast<std::size_t>(size))) {
    // A peer that was never contacted has no object yet. Its entry is then an odd word that holds
    // its rank.
    ranks.push_back(member % 2 == 1 ? static_cast<int>(member >> 32)
                    : member != 0   ? reinterpret_cast<const ProcessObject*>(member)->rank
                                    : -1);
  }
  return ranks;
}

int create_private_communicator(MPI_Group group, MPI_Comm* result) {
  // MPI_ANY_TAG, which is -1, matches no negative tag. The library's own begin at -7.
  constexpr int private_tag = -3;
  return create_group_function()(MPI_COMM_WORLD, group, private_tag, result);
}

bool can_create_private_communicator() {
  return create_group_function() != nullptr;
}

void call_while_waiting(int (*heartbeat)()) {
  if (const auto add = exported<int(int (*)())>("opal_progress_register_lp")) {
    add(heartbeat);
  }
}

std::map<std::string, std::string> changed_parameters() {
  constexpr int from_default = 0;
  const auto count = exported<int()>("mca_base_var_get_count");
  const auto get_value =
      exported<int(int, const void*, int*, const char**)>("mca_base_var_get_value");
  std::map<std::string, std::string> changed;
  for (int index = 0; count != nullptr && get_value != nullptr && index < count(); ++index) {
    int source = from_default;
    if (get_value(index, nullptr, &source, nullptr) == 0 && source != from_default) {
      if (const auto dumped = dump_parameter(index)) {
        changed.insert(*dumped);
      }
    }
  }
  return changed;
}

std::optional<std::string> parameter(const std::string& name) {
  const auto find = exported<int(const char*, int*)>("mca_base_var_find_by_name");
  int index = 0;
  if (find == nullptr || find(name.c_str(), &index) != 0) {
    return std::nullopt;
  }
  const auto dumped = dump_parameter(index);
  return dumped ? std::optional(dumped->second) : std::nullopt;
}

std::optional<bool> yields_when_idle() {
  const auto* yields = static_cast<const bool*>(find_variable("opal_progress_yield_when_idle"));
  return yields != nullptr ? std::optional(*yields) : std::nullopt;
}

}  // namespace landfall::tracer::open_mpi
