#include "tracer/sampling/stack_namer.hpp"

#include <algorithm>

#include "formats/numbering.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

/// A frame costs some 700 bytes by the end of the conversion.
constexpr std::size_t most_sampled_frames = 16'000;
/// From this fullness on, a new innermost frame stands for its whole function and has no line.
constexpr double fullness_for_lines = 0.5;
// The caches are emptied at these sizes.
constexpr std::size_t most_places = 32'768;
constexpr std::size_t most_python_code = 4096;

static_assert(most_sampled_frames < journal::StackSample::no_stack);

}  // namespace

StackNamer::StackNamer(journal::SampleWriter& writer, ModuleHistory& modules, const Sites& sites,
                       CheckedMemory memory)
    : writer_(writer),
      modules_(modules),
      python_(sites.python()),
      interpreter_(sites.interpreter()),
      memory_(memory) {}

std::uint32_t StackNamer::number_of(const journal::Module& module) {
  return formats::find_or_define(module_numbers_, module, [&] { return writer_.define(module); });
}

std::uint32_t StackNamer::number_of(const journal::PythonFunction& function) {
  return formats::find_or_define(python_functions_, function,
                                 [&] { return writer_.define(function); });
}

StackNamer::Place StackNamer::place_before(std::uintptr_t return_address, Tick time) {
  const std::uintptr_t address = return_address - 1;
  if (places_since_ != modules_.last_unloading() || places_.size() > most_places) {
    places_since_ = modules_.last_unloading();
    places_.clear();
  }
  const bool is_current = time > places_since_;
  if (const auto known = places_.find(address); is_current && known != places_.end()) {
    return known->second;
  }
  const std::optional<ModuleHistory::Match> module = modules_.module_at(address, time);
  if (!module) {
    // Generated code is all one place, since its addresses mean nothing after the process ends.
    return {.module = number_of(generated_code())};
  }
  const Place place{interpreter_.contains(address) ? FrameOwner::interpreter : module->owner,
                    number_of(module->file), address - module->bias};
  return is_current ? places_[address] = place : place;
}

void StackNamer::add_python_frame(const Python::SampledFrame& frame) {
  auto known = python_code_.find(frame.identity);
  if (known == python_code_.end()) {
    std::optional<Python::CodeCopy> copy =
        fullness() < 1 ? python_.copy_of(frame.identity, memory_) : std::nullopt;
    if (!copy) {
      return;
    }
    if (python_code_.size() == most_python_code) {
      python_code_.clear();
    }
    const std::uint32_t function = number_of(journal::PythonFunction{copy->name, copy->file});
    known = python_code_.emplace(frame.identity, PythonCode{*std::move(copy), function}).first;
  }
  PythonCode& code = known->second;
  const auto [line, is_new] = code.lines.try_emplace(frame.instruction);
  if (is_new) {
    line->second = python_.line_of(code.copy, static_cast<int>(frame.instruction));
  }
  // Some instructions have no line, such as the one that resumes a generator.
  path_.push_back({.kind = Frame::Kind::python,
                   .source = code.function,
                   .position = line->second.value_or(code.copy.first_line)});
}

double StackNamer::fullness() const {
  return std::max(static_cast<double>(frames_.size()) / most_sampled_frames,
                  static_cast<double>(writer_.code_bytes()) / static_cast<double>(most_bytes_));
}

std::uint16_t StackNamer::number_path(bool is_cut, std::optional<Frame> whole_function) {
  std::uint32_t caller = is_cut ? journal::unrecorded_frames : journal::no_number;
  for (std::size_t left = path_.size(); left > 0; --left) {
    Frame& frame = path_[left - 1];
    frame.caller = caller;
    auto known = frames_.find(frame);
    if (known == frames_.end() && left == 1 && whole_function && fullness() >= fullness_for_lines) {
      frame = *whole_function;
      frame.caller = caller;
      known = frames_.find(frame);
    }
    if (known == frames_.end() && fullness() >= 1) {
      break;
    }
    caller = known != frames_.end() ? known->second : frames_[frame] = writer_.define(frame);
  }
  if (!journal::is_frame(caller)) {
    return journal::StackSample::no_stack;
  }
  stacks_.resize(frames_.size(), journal::StackSample::no_stack);
  if (stacks_[caller] == journal::StackSample::no_stack) {
    stacks_[caller] = static_cast<std::uint16_t>(writer_.define(journal::Site::of_stack(caller)));
  }
  return stacks_[caller];
}

StackNamer::Named StackNamer::name(const SampledStack& stack, Tick time) {
  const std::span<const Caller> frames = stack.native.frames();
  owners_.clear();
  for (const Caller& frame : frames) {
    owners_.push_back(place_before(frame.return_address, time).owner);
  }
  const bool is_in_tracer = owners_.front() == FrameOwner::tracer;
  const std::optional<std::size_t> whole =
      stack.native.is_cut ? std::nullopt : count_without_start(owners_, interpreter_);

  path_.clear();
  const auto add = [&](const auto& frame) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(frame)>>) {
      const Place place = place_before(frame, time);
      path_.push_back({.source = place.module, .position = place.offset});
    } else {
      add_python_frame(frame);
    }
  };
  std::ranges::for_each(
      for_each_frame(frames, owners_, whole.value_or(frames.size()), stack.python_frames(), add),
      add);
  // The interpreter can be at work without a frame of Python's, and a thread can be just starting.
  if (path_.empty() && !is_in_tracer) {
    add(frames.front().return_address);
  }

  std::optional<Frame> whole_function;
  if (const Place first = place_before(frames.front().return_address, time);
      stack.native.first_function != 0 && !path_.empty() &&
      path_.front() == Frame{.source = first.module, .position = first.offset}) {
    whole_function = {.kind = Frame::Kind::whole_function,
                      .source = first.module,
                      .position = place_before(stack.native.first_function + 1, time).offset};
  }
  const bool lacks_python_frames = stack.python_count == stack.python.size();
  return {number_path(stack.native.is_cut || lacks_python_frames, whole_function), is_in_tracer};
}

}  // namespace landfall::tracer
