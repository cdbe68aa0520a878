#include "tracer/stacks/python.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

namespace landfall::tracer {

/// Offsets in bytes, by `offsetof` on each version's internal headers.
struct Python::Layout {
  std::string_view version;
  /// In the thread's state: its innermost frame or, with a `current_frame`, its innermost
  /// _PyCFrame.
  int innermost;
  std::optional<int> current_frame;
  // In a _PyInterpreterFrame.
  int code;
  int previous;
  int owner;
  // In a code object.
  int first_line;
  int instructions;
  // Where a string's characters begin.
  int ascii_text;
  int other_text;
};

namespace {

constexpr std::array<Python::Layout, 5> layouts{{
    {"3.11", 56, 8, 32, 48, 69, 72, 184, 48, 72},
    {"3.12", 56, 0, 0, 8, 70, 68, 192, 40, 56},
    {"3.13", 72, std::nullopt, 0, 8, 70, 68, 200, 40, 56},
    {"3.14", 72, std::nullopt, 0, 8, 74, 68, 208, 40, 56},
    {"3.15", 72, std::nullopt, 0, 8, 74, 68, 208, 40, 56},
}};

/// The offsets that all those versions share.
namespace offset {

constexpr int references = 0;
constexpr int type = 8;
constexpr int size = 16;
constexpr int basic_size = 32;  ///< Of a type's objects.
constexpr int string_state = 32;
constexpr int bytes = 32;
constexpr int instruction = 56;
constexpr int file = 112;
constexpr int name = 120;
constexpr int line_table = 136;

}  // namespace offset

// Each native call of the interpreter runs a group of frames. 3.11 flags the group's first frame,
// and has a _PyCFrame on the native stack. Later versions put a frame of their own there.
constexpr int is_entry_in_3_11 = 68;
constexpr int previous_c_frame_in_3_11 = 16;
constexpr char owned_by_interpreter = 3;

/// For objects that are known to be whole and alive.
struct UncheckedMemory {
  template <class T>
  T read(std::uintptr_t address) const {
    T value;
    std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    return value;
  }
};

template <class T = std::uintptr_t, class Memory>
T field(Memory&& memory, std::uintptr_t object, int offset) {
  return memory.template read<T>(object + static_cast<std::uintptr_t>(offset));
}

template <class T = std::uintptr_t>
T field(const void* object, int offset) {
  return field<T>(UncheckedMemory(), reinterpret_cast<std::uintptr_t>(object), offset);
}

template <class Function>
void look_up(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
}

struct Characters {
  std::string_view bytes;
  unsigned width = 1;
};

/// Finds a string's characters without reading them.
template <class Memory = UncheckedMemory>
Characters characters_of(std::uintptr_t string, const Python::Layout& layout,
                         Memory&& memory = {}) {
  const auto state = field<unsigned>(memory, string, offset::string_state);
  const unsigned width = state >> 2 & 7;
  const bool is_compact = (state >> 5 & 1) != 0;
  const bool is_ascii = (state >> 6 & 1) != 0;
  const std::uintptr_t text =
      !is_compact
          ? field(memory, string, layout.other_text)
          : string + static_cast<unsigned>(is_ascii ? layout.ascii_text : layout.other_text);
  return {{reinterpret_cast<const char*>(text), field(memory, string, offset::size) * width},
          width};
}

std::string in_utf8(Characters characters) {
  std::u32string text(characters.bytes.size() / characters.width, 0);
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::memcpy(&text[index], &characters.bytes[index * characters.width], characters.width);
  }
  // Python keeps a file name's undecodable bytes as surrogates.
  std::ranges::replace_if(
      text,
      [](char32_t character) {
        return (character >= 0xd800 && character < 0xe000) || character > 0x10ffff;
      },
      U'\ufffd');
  return std::filesystem::path(text).string();
}

std::optional<std::string> copy_of_string(std::uintptr_t string, const Python::Layout& layout,
                                          CheckedMemory& memory) {
  constexpr std::size_t longest = 16 << 10;
  const auto [where, width] = characters_of(string, layout, memory);
  std::string bytes(std::min(where.size(), longest), '\0');
  const bool is_read =
      width >= 1 && width <= sizeof(char32_t) &&
      memory.copy(reinterpret_cast<std::uintptr_t>(where.data()), bytes.data(), bytes.size());
  return is_read ? std::optional(in_utf8({bytes, width})) : std::nullopt;
}

}  // namespace

Python::Python() {
  const char* (*describe)() = nullptr;
  look_up(describe, "Py_GetVersion");
  if (describe == nullptr) {
    dlerror();
    return;
  }
  const std::string_view description = describe();
  version_ = description.substr(0, description.find('.', description.find('.') + 1));
  look_up(code_type_, "PyCode_Type");
  look_up(is_initialized_, "Py_IsInitialized");
  look_up(own_state_, "PyGILState_GetThisThreadState");
  look_up(line_at_, "PyCode_Addr2Line");
  if (description.find("free-threading") != std::string_view::npos) {
    version_ += " (free-threading)";
  }
  const auto* layout = std::ranges::find(layouts, version_, &Layout::version);
  // A build with other options has code objects of another size.
  if (layout != layouts.end() && code_type_ != nullptr && is_initialized_ != nullptr &&
      own_state_ != nullptr && line_at_ != nullptr &&
      field<std::ptrdiff_t>(code_type_, offset::basic_size) == layout->instructions) {
    layout_ = layout;
  }
}

const char* Python::readable_versions() {
  return "3.11 to 3.15";
}

std::uintptr_t Python::own_state() const {
  // An interpreter that has begun to end frees the other threads' frames.
  return is_readable() && is_initialized_() != 0 ? own_state_() : 0;
}

/// `frames(index, code, instruction)` stores a frame, and `frames(index)` gives it back. Returns
/// the number of frames whose stack addresses were found.
template <class Memory, class Frames>
std::size_t Python::read_frames(std::uintptr_t state, Memory& memory, std::size_t most,
                                std::size_t most_steps, Frames frames) const {
  if (state == 0) {
    return 0;
  }
  const Layout& layout = *layout_;
  std::uintptr_t c_frame = field(memory, state, layout.innermost);
  std::uintptr_t frame =
      layout.current_frame ? field(memory, c_frame, *layout.current_frame) : c_frame;
  const bool is_3_11 = layout_ == layouts.data();

  std::size_t count = 0;
  std::size_t placed = 0;
  const auto end_group = [&](std::uintptr_t on_stack) {
    for (; placed < count; ++placed) {
      frames(placed).stack_address = on_stack;
    }
  };
  for (; frame != 0 && placed < most && most_steps-- > 0;
       frame = field(memory, frame, layout.previous)) {
    if (field<char>(memory, frame, layout.owner) >= owned_by_interpreter) {
      end_group(frame);
      continue;
    }
    constexpr std::uintptr_t tag_bits = 3;
    const std::uintptr_t code = field(memory, frame, layout.code) & ~tag_bits;
    if (count < most && code != 0 &&
        field(memory, code, offset::type) == reinterpret_cast<std::uintptr_t>(code_type_)) {
      const auto distance = static_cast<int>(field(memory, frame, offset::instruction) - code);
      frames(count++, code, distance - layout.instructions);
    }
    if (is_3_11 && field<char>(memory, frame, is_entry_in_3_11) != 0) {
      end_group(c_frame);
      c_frame = field(memory, c_frame, previous_c_frame_in_3_11);
    }
  }
  return placed;
}

void Python::read(std::vector<Frame>& frames, std::size_t most) const {
  struct Store {
    std::vector<Frame>& all;

    Frame& operator()(std::size_t index) const { return all[index]; }
    void operator()(std::size_t /*index*/, std::uintptr_t code, int instruction) const {
      all.push_back({reinterpret_cast<const void*>(code), instruction});
    }
  };
  frames.clear();
  UncheckedMemory memory;
  frames.resize(read_frames(own_state(), memory, most, SIZE_MAX, Store{frames}));
}

Python::CodeIdentity Python::identity_of(std::uintptr_t code, CheckedMemory& memory) const {
  return {code, field(memory, code, offset::file), field(memory, code, offset::name),
          field(memory, code, offset::line_table), field<int>(memory, code, layout_->first_line)};
}

std::size_t Python::read_sampled(std::uintptr_t state, CheckedMemory& memory,
                                 std::span<SampledFrame> frames) const {
  struct Store {
    const Python& python;
    CheckedMemory& memory;
    std::span<SampledFrame> all;

    SampledFrame& operator()(std::size_t index) const { return all[index]; }
    void operator()(std::size_t index, std::uintptr_t code, int instruction) const {
      all[index] = {python.identity_of(code, memory), instruction};
    }
  };
  // This is above Python's default recursion limit. It also ends a damaged chain that has a cycle.
  constexpr std::size_t most_steps = 2048;
  return read_frames(state, memory, frames.size(), most_steps, Store{*this, memory, frames});
}

std::optional<Python::CodeCopy> Python::copy_of(const CodeIdentity& identity,
                                                CheckedMemory& memory) const {
  constexpr std::size_t longest_table = 16 << 20;
  const std::uintptr_t table_bytes = field(memory, identity.line_table, offset::size);
  const auto file = copy_of_string(identity.file, *layout_, memory);
  const auto name = copy_of_string(identity.name, *layout_, memory);
  if (!file || !name || table_bytes > longest_table) {
    return std::nullopt;
  }
  // Zeros at the end keep Python's reader of the table within it.
  constexpr std::size_t padding = 32;
  CodeCopy copy{*file, *name, static_cast<int>(identity.first_line),
                std::vector<char>(offset::bytes + table_bytes + padding)};
  const bool is_read =
      memory.copy(identity.line_table, copy.line_table.data(), offset::bytes + table_bytes);
  // In a freed object, a null or a pointer has taken the place of the count of references.
  const std::uintptr_t references = field(memory, identity.code, offset::references);
  const bool is_alive =
      static_cast<std::uint32_t>(references) != 0 && (references >> 32 & 0xffff) == 0 &&
      field(memory, identity.code, offset::type) == reinterpret_cast<std::uintptr_t>(code_type_);
  return is_read && is_alive && identity_of(identity.code, memory) == identity
             ? std::optional(std::move(copy))
             : std::nullopt;
}

std::optional<std::uint32_t> Python::line_of(const CodeCopy& code, int instruction) const {
  // A code object with only the two fields that give a line.
  std::vector<char> object(static_cast<std::size_t>(layout_->instructions));
  const char* table = code.line_table.data();
  std::memcpy(&object[offset::line_table], &table, sizeof table);
  std::memcpy(&object[static_cast<std::size_t>(layout_->first_line)], &code.first_line,
              sizeof code.first_line);
  return line_of({object.data(), instruction});
}

Python::CodeBytes Python::bytes_of(const void* code) const {
  const auto* table = field<const char*>(code, offset::line_table);
  return {characters_of(field(code, offset::file), *layout_).bytes,
          characters_of(field(code, offset::name), *layout_).bytes,
          {table + offset::bytes, field<std::size_t>(table, offset::size)},
          field<int>(code, layout_->first_line)};
}

std::string Python::file_of(const void* code) const {
  return in_utf8(characters_of(field(code, offset::file), *layout_));
}

std::string Python::name_of(const void* code) const {
  return in_utf8(characters_of(field(code, offset::name), *layout_));
}

std::optional<std::uint32_t> Python::line_of(const Frame& frame) const {
  const int line = line_at_(frame.code, frame.instruction);
  return line > 0 ? std::optional(static_cast<std::uint32_t>(line)) : std::nullopt;
}

}  // namespace landfall::tracer
