// Turns sampled stacks into the frames and sites of the samples file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "formats/journal/write/sample_writer.hpp"
#include "tracer/sampling/module_history.hpp"
#include "tracer/sampling/sample_ring.hpp"
#include "tracer/stacks/sites.hpp"

namespace landfall::tracer {

class StackNamer {
 public:
  using Tick = formats::journal::Tick;

  struct Named {
    std::uint16_t stack = formats::journal::StackSample::no_stack;
    bool is_in_tracer = false;
  };

  /// `memory` reads Python's code objects.
  StackNamer(formats::journal::SampleWriter& writer, ModuleHistory& modules, const Sites& sites,
             CheckedMemory memory);

  /// When frames grow too many, a new innermost one loses its line. Later, a stack ends at its last
  /// known frame, so the times of the outer functions stay right.
  Named name(const SampledStack& stack, Tick time);
  void set_most_bytes(std::uint64_t bytes) { most_bytes_ = bytes; }

 private:
  using Frame = formats::journal::Frame;

  struct Place {
    FrameOwner owner = FrameOwner::program;
    std::uint32_t module = 0;
    std::uint64_t offset = 0;
  };

  struct PythonCode {
    Python::CodeCopy copy;
    std::uint32_t function = 0;
    std::unordered_map<std::intptr_t, std::optional<std::uint32_t>> lines;
  };

  struct HashFrame {
    std::size_t operator()(const Frame& frame) const {
      return (frame.position * 1021 + frame.source) * 1'000'003 + frame.caller;
    }
  };

  std::uint32_t number_of(const formats::journal::Module& module);
  std::uint32_t number_of(const formats::journal::PythonFunction& function);
  Place place_before(std::uintptr_t return_address, Tick time);
  void add_python_frame(const Python::SampledFrame& frame);
  /// The share of the limit on frames that is used. It can exceed 1.
  double fullness() const;
  /// Defines the frames of `path_`, and returns the number of the stack.
  std::uint16_t number_path(bool is_cut, std::optional<Frame> whole_function);

  formats::journal::SampleWriter& writer_;
  ModuleHistory& modules_;
  const Python& python_;
  const InterpreterCode& interpreter_;
  CheckedMemory memory_;
  std::uint64_t most_bytes_ = UINT64_MAX;

  Tick places_since_ = 0;
  std::unordered_map<std::uintptr_t, Place> places_;
  std::map<Python::CodeIdentity, PythonCode> python_code_;
  std::map<formats::journal::Module, std::uint32_t> module_numbers_;
  std::map<formats::journal::PythonFunction, std::uint32_t> python_functions_;
  std::unordered_map<Frame, std::uint32_t, HashFrame> frames_;
  std::vector<std::uint16_t> stacks_;  ///< By their innermost frames.

  std::vector<FrameOwner> owners_;
  std::vector<Frame> path_;  ///< From the innermost outwards, without callers.
};

}  // namespace landfall::tracer
