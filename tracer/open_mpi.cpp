#include "tracer/open_mpi.hpp"

#include <cstdlib>
#include <utility>

#include "tracer/arguments.hpp"

namespace landfall::tracer::open_mpi {
namespace {

constexpr std::size_t word = sizeof(void*);

template <class Signature>
Signature* exported(const char* name) {
  return reinterpret_cast<Signature*>(find_function(name));
}

std::atomic<bool> proof_fired;

int note_proof(void*) {
  proof_fired = true;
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
std::string RequestHook::prove() {
  constexpr std::size_t size_in_class = 7;
  const auto* request_class =
      static_cast<const std::size_t*>(find_variable("ompi_request_t_class"));
  const std::size_t size = request_class != nullptr ? request_class[size_in_class] : 0;
  if (size < 12 * word || size > 64 * word || size % word != 0) {
    return "this Open MPI does not give the size of its requests";
  }
  complete_offset_ = size - 9 * word;
  callback_offset_ = size - 3 * word;

  // The program cannot have used MPI_COMM_SELF yet, and a cancelled receive leaves nothing behind:
  // no message, no communicator, no progress.
  MPI_Request request{};
  OWN(MPI_Irecv)(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
  const std::uint64_t object = key_of(request);
  const bool looks_right = field<std::uint64_t>(object, size - word) == key_of(MPI_COMM_SELF) &&
                           field<Callback>(object, callback_offset_) == nullptr &&
                           field<std::uintptr_t>(object, complete_offset_) == 0;
  if (looks_right) {
    install(object, note_proof);
  }
  OWN(MPI_Cancel)(&request);
  const bool works = looks_right && proof_fired && is_complete(object);
  has_status_ = works && was_cancelled(status_of(object));
  OWN(MPI_Request_free)(&request);
  if (!looks_right) {
    return "this Open MPI's requests have an unknown layout";
  }
  return works ? "" : "this Open MPI did not call the completion callback";
}

void call_while_waiting(int (*beat)()) {
  if (const auto add = exported<int(int (*)())>("opal_progress_register_lp")) {
    add(beat);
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
