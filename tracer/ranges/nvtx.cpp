// NVTX's ranges, through its interface for tools. Each module that uses NVTX has tables of its own,
// and has them filled at its first call. A range has its message as its name, whatever its domain.
// A module that first uses NVTX before the MPI library is loaded gives no ranges.
#include <cstddef>
#include <cstring>
#include <cwchar>
#include <functional>
#include <string>
#include <string_view>

#include "tracer/ranges/ranges.hpp"

namespace landfall::tracer {
namespace {

constexpr auto nvtx = model::RangeSource::nvtx;

/// What a push and a pop return without a tool.
constexpr int no_push_pop_tracking = -2;

struct NvtxAttributes {
  enum MessageType : std::int32_t { ascii = 1, wide, registered };

  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t category;
  std::int32_t colour_type;
  std::uint32_t colour;
  std::int32_t payload_type;
  std::int32_t reserved;
  std::uint64_t payload;
  MessageType message_type;
  const void* message;
};

/// A hash of its name; zero for the default one.
using Domain = std::uintptr_t;

std::string in_utf8(const wchar_t* text) {
  std::string bytes;
  for (; text != nullptr && *text != 0 && bytes.size() < RangeNames::longest; ++text) {
    const auto code = static_cast<std::uint32_t>(*text) & 0x1fffff;
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
    for (int rest = more - 1; rest >= 0; --rest) {
      bytes += static_cast<char>(0x80 | (code >> 6 * rest & 0x3f));
    }
  }
  return bytes;
}

/// Calls `use` with a message as a C string, which may be null.
auto with_name(const char* text, auto use) {
  return use(text);
}

auto with_name(const wchar_t* text, auto use) {
  return use(in_utf8(text).c_str());
}

auto with_name(const NvtxAttributes* attributes, auto use) {
  const bool has_message = attributes != nullptr && attributes->size >= sizeof *attributes &&
                           attributes->message_type >= NvtxAttributes::ascii &&
                           attributes->message_type <= NvtxAttributes::registered;
  return has_message && attributes->message_type == NvtxAttributes::wide
             ? with_name(static_cast<const wchar_t*>(attributes->message), use)
             : use(has_message ? static_cast<const char*>(attributes->message) : nullptr);
}

template <class Message>
int push_in_domain(Domain domain, const Message* message) {
  with_name(message,
            [&](const char* name) { begin_range(nvtx, range_key(nvtx, 0, domain), name); });
  return no_push_pop_tracking;
}

int pop_in_domain(Domain domain) {
  end_range(range_key(nvtx, 0, domain));
  return no_push_pop_tracking;
}

template <class Message>
int push_range(const Message* message) {
  return push_in_domain(0, message);
}

int pop_range() {
  return pop_in_domain(0);
}

template <class Message>
std::uint64_t start_range(const Message* message) {
  return with_name(message, [](const char* name) { return start_shared_range(nvtx, name); });
}

void stop_range(std::uint64_t id) {
  end_shared_range(nvtx, id);
}

std::uint64_t start_in_domain(Domain /*domain*/, const NvtxAttributes* attributes) {
  return start_range(attributes);
}

void stop_in_domain(Domain /*domain*/, std::uint64_t id) {
  stop_range(id);
}

/// Its handle is a copy that is never freed, since NVTX has no call to give it back.
template <class Letter>
const char* register_string(Domain /*domain*/, const Letter* text) {
  return with_name(text, [](const char* name) {
    return name != nullptr ? strndup(name, RangeNames::longest) : nullptr;
  });
}

template <class Letter>
Domain create_domain(const Letter* text) {
  return with_name(text, [](const char* name) {
    return std::hash<std::string_view>()(name != nullptr ? name : "") | 1;
  });
}

using NvtxFunction = void (*)();

struct NvtxCallbacks {
  std::size_t size;
  /// The table has the address of each function's pointer, by NVTX's ids.
  int (*get_table)(int module, NvtxFunction*** table, unsigned* last_id);
};

template <class Function>
std::pair<unsigned, NvtxFunction> entry(unsigned id, Function* function) {
  return {id, reinterpret_cast<NvtxFunction>(function)};
}

void fill(const NvtxCallbacks& callbacks, int module,
          std::initializer_list<std::pair<unsigned, NvtxFunction>> entries) {
  NvtxFunction** table = nullptr;
  unsigned last_id = 0;
  if (callbacks.get_table(module, &table, &last_id) != 0) {
    for (const auto& [id, function] : entries) {
      if (id <= last_id && table[id] != nullptr) {
        *table[id] = function;
      }
    }
  }
}

}  // namespace
}  // namespace landfall::tracer

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*get_export_table)(std::uint32_t)) {
  using namespace landfall::tracer;
  constexpr std::uint32_t table_of_callbacks = 1;
  constexpr int core = 1;
  constexpr int core_2 = 5;
  const auto* callbacks = static_cast<const NvtxCallbacks*>(get_export_table(table_of_callbacks));
  if (callbacks == nullptr || callbacks->size < sizeof *callbacks) {
    return 0;
  }
  fill(*callbacks, core,
       {entry(4, start_range<NvtxAttributes>), entry(5, start_range<char>),
        entry(6, start_range<wchar_t>), entry(7, stop_range), entry(8, push_range<NvtxAttributes>),
        entry(9, push_range<char>), entry(10, push_range<wchar_t>), entry(11, pop_range)});
  fill(*callbacks, core_2,
       {entry(2, start_in_domain), entry(3, stop_in_domain),
        entry(4, push_in_domain<NvtxAttributes>), entry(5, pop_in_domain),
        entry(10, register_string<char>), entry(11, register_string<wchar_t>),
        entry(12, create_domain<char>), entry(13, create_domain<wchar_t>)});
  return 1;
}
