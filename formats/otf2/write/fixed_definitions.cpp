#include "formats/otf2/write/fixed_definitions.hpp"

#include <array>

#include "formats/otf2/extensions.hpp"
#include "formats/otf2/names.hpp"
#include "formats/otf2/write/fixed_ids.hpp"

namespace landfall::formats::otf2::write {
namespace {

void write_scheduler_metric(DefinitionWriter& out) {
  struct Member {
    const char* name;
    int exponent;
    const char* unit;
    const char* description;
  };
  static constexpr std::array<Member, 5> members{{
      {metric::cpu_time, -9, "s", "Time on a CPU"},
      {metric::run_queue_wait, -9, "s", "Time ready to run, but given no CPU"},
      {metric::involuntary_switches, 0, "#", "Times that it was taken off a CPU"},
      {metric::migrations, 0, "#", "Moves to another CPU"},
      {metric::process_cpu_time, -9, "s", "Time on a CPU, of all threads"},
  }};
  static constexpr std::array<OTF2_MetricMemberRef, members.size()> ids{0, 1, 2, 3, 4};
  for (const OTF2_MetricMemberRef id : ids) {
    const Member& member = members[id];
    out.write(OTF2_GlobalDefWriter_WriteMetricMember, id, member.name, member.description,
              OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
              OTF2_BASE_DECIMAL, member.exponent, member.unit);
  }
  out.write(OTF2_GlobalDefWriter_WriteMetricClass, scheduler_metric, ids.size(), ids.data(),
            OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

}  // namespace

void write_fixed_definitions(DefinitionWriter& out) {
  for (const char* name : kind_names) {
    out.string(name);
  }
  out.write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, "MPI",
            OTF2_PARADIGM_CLASS_PROCESS);
  for (const auto& [id, name, type, description] : attribute_definitions) {
    out.write(OTF2_GlobalDefWriter_WriteAttribute, id, name, description, type);
  }
  for (const auto& [id, name, type] : parameter_definitions) {
    out.write(OTF2_GlobalDefWriter_WriteParameter, id, name, type);
  }
  write_scheduler_metric(out);
}

}  // namespace landfall::formats::otf2::write
