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

template <class T = const char*>
T field(const void* object, int offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(object) + offset, sizeof value);
  return value;
}

template <class Function>
void look_up(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
}

struct Characters {
  std::string_view bytes;
  unsigned width = 1;
};

Characters characters_of(const char* string, const Python::Layout& layout) {
  const auto state = field<unsigned>(string, offset::string_state);
  const unsigned width = state >> 2 & 7;
  const bool is_compact = (state >> 5 & 1) != 0;
  const bool is_ascii = (state >> 6 & 1) != 0;
  const char* text = !is_compact ? field(string, layout.other_text)
                                 : string + (is_ascii ? layout.ascii_text : layout.other_text);
  return {{text, field<std::size_t>(string, offset::size) * width}, width};
}

std::string in_utf8(Characters characters) {
  std::u32string text(characters.bytes.size() / characters.width, 0);
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::memcpy(&text[index], &characters.bytes[index * characters.width], characters.width);
  }
  // Python keeps a file name's undecodable bytes as surrogates.
  std::ranges::replace_if(
      text, [](char32_t character) { return character >= 0xd800 && character < 0xe000; },
      U'\ufffd');
  return std::filesystem::path(text).string();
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

void Python::read(std::vector<Frame>& frames, std::size_t most) const {
  frames.clear();
  // An interpreter that has begun to end frees the other threads' frames.
  const void* state = is_initialized_() != 0 ? own_state_() : nullptr;
  if (state == nullptr) {
    return;
  }
  const Layout& layout = *layout_;
  const char* c_frame = field(state, layout.innermost);
  const char* frame = layout.current_frame ? field(c_frame, *layout.current_frame) : c_frame;
  const bool is_3_11 = layout_ == layouts.data();

  std::size_t placed = 0;
  const auto end_group = [&](const char* on_stack) {
    for (; placed < frames.size(); ++placed) {
      frames[placed].stack_address = reinterpret_cast<std::uintptr_t>(on_stack);
    }
  };
  for (; frame != nullptr && placed < most; frame = field(frame, layout.previous)) {
    if (field<char>(frame, layout.owner) >= owned_by_interpreter) {
      end_group(frame);
      continue;
    }
    constexpr std::uintptr_t tag_bits = 3;
    const auto* code =
        reinterpret_cast<const char*>(field<std::uintptr_t>(frame, layout.code) & ~tag_bits);
    if (frames.size() < most && code != nullptr && field(code, offset::type) == code_type_) {
      frames.push_back(
          {code, static_cast<int>(field(frame, offset::instruction) - code - layout.instructions)});
    }
    if (is_3_11 && field<bool>(frame, is_entry_in_3_11)) {
      end_group(c_frame);
      c_frame = field(c_frame, previous_c_frame_in_3_11);
    }
  }
  frames.resize(placed);
}

Python::CodeBytes Python::bytes_of(const void* code) const {
  const char* table = field(code, offset::line_table);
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
