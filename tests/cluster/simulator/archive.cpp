#include "tests/cluster/simulator/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "formats/otf2/write/event_writer.hpp"
#include "formats/otf2/write/fixed_definitions.hpp"
#include "tests/cluster/simulator/code.hpp"
#include "tests/cluster/simulator/noise.hpp"

namespace landfall::cluster {
namespace {

namespace otf2 = formats::otf2;
using otf2::write::DefinitionWriter;

constexpr std::uint64_t first_timestamp = 1'800'000'000'000'000'000;
/// The rate of sampling follows the run's length, so that hours take no more room than seconds.
/// The count is a prime, so that the samples do not keep time with the steps.
constexpr double samples_of_a_rank = 211;
constexpr double shortest_sample_period = 1e-4;

/// What the ranks of one archive share.
struct Writing {
  const Scenario& scenario;
  const Output& output;
  Code code;
  double sample_period;

  /// Rounding comes before scaling, so that a whole factor scales every interval exactly.
  std::uint64_t ns(double seconds) const {
    return static_cast<std::uint64_t>(std::llround(std::round(seconds * 1e9) * output.time_scale));
  }
  std::uint64_t timestamp(double seconds) const { return first_timestamp + ns(seconds); }
};

class RankWriter {
 public:
  RankWriter(Writing& writing, otf2::write::ArchiveWriter& archive, int rank)
      : writing_(writing),
        is_plain_(writing.output.is_plain),
        out_(archive, writing.output.numbers[rank]),
        stack_{{OTF2_UNDEFINED_CALLING_CONTEXT, writing.code.region("main")}},
        next_sample_(writing.sample_period *
                     uniform(writing.scenario.noise.seed, Draw::sample, {rank})) {}

  /// Returns the number of OTF2 events.
  std::uint64_t write(const Record& record) {
    for (const RankEvent& event : record.events) {
      if (!is_plain_ && event.time > record.init_returned) {
        write_readings(event, event.time == record.finalize_entered);
      }
      out_.move_to(writing_.timestamp(event.time));
      write_event(event);
      while (next_sample_ < event.time) {
        next_sample_ += writing_.sample_period;
      }
    }
    return out_.close();
  }

 private:
  struct Frame {
    std::uint32_t caller;  ///< A calling context.
    std::uint32_t region;
  };

  /// The samples of the time outside MPI before `event`, and before a call the scheduler's
  /// counters.
  void write_readings(const RankEvent& event, bool is_last) {
    while (!is_in_call_ && next_sample_ < event.time) {
      out_.move_to(writing_.timestamp(next_sample_));
      out_.set_site(writing_.code.context(stack_.back().caller, stack_.back().region, 1));
      out_.write(OTF2_EvtWriter_ParameterUnsignedInt,
                 static_cast<OTF2_ParameterRef>(otf2::Parameter::sample),
                 writing_.ns(writing_.sample_period));
      next_sample_ += writing_.sample_period;
    }
    if (event.type == RankEvent::Type::enter_call && (is_last || event.time >= next_reading_)) {
      write_counters(event.time);
    }
  }

  /// A rank has its core to itself, and spins while it waits.
  void write_counters(double time) {
    std::array<OTF2_Type, 5> types{};
    types.fill(OTF2_TYPE_UINT64);
    const OTF2_MetricValue on_cpu{.unsigned_int = writing_.ns(time)};
    const OTF2_MetricValue none{.unsigned_int = 0};
    const std::array values{on_cpu, none, none, none, on_cpu};
    out_.move_to(writing_.timestamp(time));
    out_.write(OTF2_EvtWriter_Metric, otf2::write::scheduler_metric, std::uint8_t{types.size()},
               types.data(), values.data());
    next_reading_ = time + writing_.sample_period;
  }

  void enter(const RankEvent& event) {
    is_in_call_ = event.type == RankEvent::Type::enter_call;
    Frame frame{.region = writing_.code.region(event.name)};
    if (!is_plain_) {
      frame.caller = writing_.code.context(stack_.back().caller, stack_.back().region, event.line);
    }
    stack_.push_back(frame);
    if (is_in_call_ && !is_plain_) {
      out_.set_site(frame.caller);
    }
    if (is_in_call_ || is_plain_) {
      out_.write(OTF2_EvtWriter_Enter, frame.region);
    }
  }

  void leave(const RankEvent& event) {
    if (event.is_from_any_source && !is_plain_) {
      out_.set_flag(otf2::Attribute::any_source);
    }
    if (is_in_call_ || is_plain_) {
      out_.write(OTF2_EvtWriter_Leave, stack_.back().region);
    }
    stack_.pop_back();
    is_in_call_ = false;
    if (!is_plain_ && next_reading_ == 0) {
      write_counters(event.time);  // MPI_Init has returned.
    }
  }

  void set_completion(const RankEvent& event) {
    if (!is_plain_) {
      out_.set_number(otf2::Attribute::completed_before,
                      out_.now() - writing_.timestamp(event.completed));
    }
  }

  void write_event(const RankEvent& event) {
    const auto& [id, simulated_peer, simulated_tag, bytes] = event.envelope;
    const auto communicator = static_cast<OTF2_CommRef>(id);
    const auto tag = static_cast<std::uint32_t>(simulated_tag);
    // Other communicators keep the order of their members.
    const auto peer = static_cast<std::uint32_t>(
        id == 0 && simulated_peer >= 0 ? writing_.output.numbers[simulated_peer] : simulated_peer);
    switch (event.type) {
      case RankEvent::Type::enter_function:
      case RankEvent::Type::enter_call:
        return enter(event);
      case RankEvent::Type::leave_function:
      case RankEvent::Type::leave_call:
        return leave(event);
      case RankEvent::Type::sent:
        return out_.write(OTF2_EvtWriter_MpiSend, peer, communicator, tag, bytes);
      case RankEvent::Type::received:
        return out_.write(OTF2_EvtWriter_MpiRecv, peer, communicator, tag, bytes);
      case RankEvent::Type::send_posted:
        return out_.write(OTF2_EvtWriter_MpiIsend, peer, communicator, tag, bytes, event.request);
      case RankEvent::Type::receive_posted:
        return out_.write(OTF2_EvtWriter_MpiIrecvRequest, event.request);
      case RankEvent::Type::send_reported:
        set_completion(event);
        return out_.write(OTF2_EvtWriter_MpiIsendComplete, event.request);
      case RankEvent::Type::receive_reported:
        set_completion(event);
        return out_.write(OTF2_EvtWriter_MpiIrecv, peer, communicator, tag, bytes, event.request);
      case RankEvent::Type::collective_begun:
        return out_.write(OTF2_EvtWriter_MpiCollectiveBegin);
      case RankEvent::Type::collective_ended:
        return out_.write(OTF2_EvtWriter_MpiCollectiveEnd, event.operation, communicator, peer,
                          bytes, event.bytes_received);
    }
  }

  Writing& writing_;
  bool is_plain_;
  otf2::write::EventWriter out_;
  std::vector<Frame> stack_;
  bool is_in_call_ = false;
  double next_sample_;
  double next_reading_ = 0;
};

void write_properties(DefinitionWriter& out, const Writing& writing, int rank, double ended) {
  namespace property = otf2::rank_property;
  const Machine& machine = writing.scenario.machine;
  const double rate = 1 / (writing.sample_period * writing.output.time_scale);
  const std::map<std::string, std::string> properties{
      {property::ending, "finalized"},
      {property::recorded_until, std::to_string(writing.timestamp(ended))},
      {property::clock_error, "0"},
      {property::timing, "exact"},
      {property::sample_rate, std::to_string(std::max(1L, std::lround(rate)))},
      {property::program, writing.scenario.program.name},
      {property::library, "Simulated MPI"},
      {property::cpu_model, "Simulated CPU"},
      {property::allowed_cpus, std::to_string(machine.core_of_rank[rank])},
      {property::cores, std::to_string(machine.core_of_rank[rank])},
      {property::host_cpus, std::to_string(machine.cores_per_host)}};
  for (const auto& [name, value] : properties) {
    out.write(OTF2_GlobalDefWriter_WriteLocationGroupProperty, writing.output.numbers[rank], name,
              OTF2_TYPE_STRING, out.string_value(value));
  }
}

/// As in a real trace, nothing tells of the racks.
void write_ranks(DefinitionWriter& out, const Writing& writing, const Run& run,
                 const std::vector<int>& in_order, const std::vector<std::uint64_t>& counts) {
  const Machine& machine = writing.scenario.machine;
  out.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, 0, "machine", "machine",
            OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  for (std::size_t host = 0; host < machine.host_names.size(); ++host) {
    out.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, host + 1, machine.host_names[host], "node",
              0);
    out.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, host + 1,
              OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
  }
  for (std::size_t number = 0; number < in_order.size(); ++number) {
    const int rank = in_order[number];
    out.write(OTF2_GlobalDefWriter_WriteLocationGroup, number, fmt::format("MPI Rank {}", number),
              OTF2_LOCATION_GROUP_TYPE_PROCESS, machine.host_of_rank[rank] + 1,
              OTF2_UNDEFINED_LOCATION_GROUP);
    if (!writing.output.is_plain) {
      write_properties(out, writing, rank, run.records[rank].events.back().time);
    }
    out.write(OTF2_GlobalDefWriter_WriteLocation, number, "Main thread",
              OTF2_LOCATION_TYPE_CPU_THREAD, counts[number], number);
  }
}

void write_communicators(DefinitionWriter& out, const Run& run, const Output& output) {
  std::vector<std::uint64_t> members(run.records.size());
  const auto write_group = [&](std::size_t id, OTF2_GroupType type) {
    out.write(OTF2_GlobalDefWriter_WriteGroup, id, "", type, OTF2_PARADIGM_MPI,
              OTF2_GROUP_FLAG_NONE, members.size(), members.data());
  };
  std::iota(members.begin(), members.end(), 0);
  write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS);
  write_group(1, OTF2_GROUP_TYPE_COMM_GROUP);
  out.write(OTF2_GlobalDefWriter_WriteComm, 0, "MPI_COMM_WORLD", 1, OTF2_UNDEFINED_COMM,
            OTF2_COMM_FLAG_NONE);
  for (std::size_t id = 1; id < run.communicators.size(); ++id) {
    members.clear();
    for (const int rank : run.communicators[id]) {
      members.push_back(output.numbers[rank]);
    }
    write_group(id + 1, OTF2_GROUP_TYPE_COMM_GROUP);
    out.write(OTF2_GlobalDefWriter_WriteComm, id, "", id + 1, 0, OTF2_COMM_FLAG_NONE);
  }
}

}  // namespace

void write_archive(const Scenario& scenario, const Run& run, const Output& output) {
  double ended = 0;
  std::vector<int> in_order(run.records.size());
  for (int rank = 0; rank < scenario.ranks(); ++rank) {
    ended = std::max(ended, run.records[rank].events.back().time);
    in_order.at(output.numbers.at(rank)) = rank;
  }
  Writing writing{scenario, output, Code(scenario.program.name, output.is_plain),
                  std::max(ended / samples_of_a_rank, shortest_sample_period)};

  otf2::write::ArchiveWriter archive(output.folder, otf2::write::ArchiveWriter::Part::anchor);
  archive.check(OTF2_Archive_OpenEvtFiles(archive.get()));
  archive.check(OTF2_Archive_OpenDefFiles(archive.get()));
  std::vector<std::uint64_t> counts;
  counts.reserve(in_order.size());
  for (const int rank : in_order) {
    counts.push_back(RankWriter(writing, archive, rank).write(run.records[rank]));
  }
  archive.check(OTF2_Archive_CloseEvtFiles(archive.get()));
  archive.check(OTF2_Archive_CloseDefFiles(archive.get()));

  DefinitionWriter out(archive);
  out.write(OTF2_GlobalDefWriter_WriteClockProperties, 1'000'000'000, first_timestamp,
            writing.ns(ended), first_timestamp);
  if (!output.is_plain) {
    archive.check(OTF2_Archive_SetProperty(archive.get(), otf2::format_version_property,
                                           std::to_string(otf2::format_version).c_str(), false));
    otf2::write::write_fixed_definitions(out);
  }
  write_ranks(out, writing, run, in_order, counts);
  writing.code.write(out);
  write_communicators(out, run, output);
  archive.close();
}

}  // namespace landfall::cluster
