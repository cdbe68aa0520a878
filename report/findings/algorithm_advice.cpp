// The settings that choose a collective's algorithm.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "analysis/matching/transport.hpp"
#include "report/findings/kinds.hpp"

namespace landfall::report {
namespace {

using namespace model;
using analysis::Transport;

/// Whether Open MPI has a setting coll_tuned_OPERATION_algorithm.
bool has_tuned_algorithms(std::string_view operation) {
  constexpr std::array operations{
      "allgather", "allgatherv", "allreduce", "alltoall", "alltoallv",      "barrier",
      "bcast",     "exscan",     "gather",    "reduce",   "reduce_scatter", "reduce_scatter_block",
      "scan",      "scatter"};
  return std::find(operations.begin(), operations.end(), operation) != operations.end();
}

/// Open MPI gives each collective to the component of the highest priority that offers it.
class CollComponents {
 public:
  explicit CollComponents(const Trace& trace) : run_(trace.run), transport_(trace) {}

  /// Whether the trace lists the components that were loaded, and not only those that were set.
  bool are_known() const { return run_.in_force.contains("coll_tuned_priority"); }

  /// "coll" lists the components to use or, after a "^", those to leave out.
  bool is_allowed(const std::string& component) const {
    const std::string list = transport_.setting("coll").value_or("");
    const bool excludes = list.empty() || list.starts_with('^');
    std::istringstream names(list.substr(list.starts_with('^') ? 1 : 0));
    for (std::string name; std::getline(names, name, ',');) {
      if (name == component) {
        return !excludes;
      }
    }
    return excludes;
  }

  std::vector<std::string> before_tuned(bool several_hosts) const {
    std::vector<std::string> found;
    for (const std::string name :
         {"acoll", "adapt", "fca", "han", "hcoll", "portals4", "sm", "ucc", "xhc"}) {
      const bool is_for_one_host = name == "sm" || name == "xhc";
      const bool applies = several_hosts ? !is_for_one_host : name != "han";
      if (applies && is_enabled(name) && priority_of(name) > priority_of("tuned")) {
        found.push_back(name);
      }
    }
    return found;
  }

 private:
  bool is_enabled(const std::string& name) const {
    const std::string enable = "coll_" + name + "_enable";
    return is_allowed(name) &&
           (transport_.setting(enable) ? transport_.is_on(enable) : name != "ucc");
  }

  /// Zero for one that was not loaded.
  int priority_of(const std::string& name) const {
    if (const std::optional<std::string> set = transport_.setting("coll_" + name + "_priority")) {
      return std::atoi(set->c_str());
    }
    if (are_known()) {
      return 0;
    }
    // The trace does not list the components, so assume Open MPI's defaults for those that it
    // implies.
    const int version = std::atoi(run_.library.c_str() + std::string_view("Open MPI").size());
    return name == "tuned"                                              ? 30
           : name == "han" && version >= 5                              ? 35
           : name == "hcoll" && transport_.setting("coll_hcoll_enable") ? 90
                                                                        : 0;
  }

  const Run& run_;
  Transport transport_;
};

/// Each option is followed by a space.
std::string options_to_pass_over(const std::vector<std::string>& components) {
  std::string options;
  for (const std::string& name : components) {
    const bool has_switch = name == "hcoll" || name == "ucc" || name == "fca";
    options += fmt::format("--mca coll_{}_{} 0 ", name, has_switch ? "enable" : "priority");
  }
  return options;
}

/// "name=value, ...": the run's own settings that can bear on `operation`.
std::string own_settings(const Trace& trace, const std::string& operation, bool tuned_chooses) {
  const bool has_rules = Transport(trace).is_on("coll_tuned_use_dynamic_rules");
  std::string settings;
  for (const auto& [name, value] : trace.run.settings) {
    const std::string lower = lower_case(name);
    const bool is_ignored = name.starts_with("coll_tuned_") && !tuned_chooses;
    // A setting that only disables another component is not suggested, since changing it would just
    // bring that component back.
    const bool only_makes_way = tuned_chooses && name.starts_with("coll_") &&
                                name.ends_with("_enable") && !Transport(trace).is_on(name);
    if (!is_ignored && !only_makes_way &&
        (lower.find("coll") != std::string::npos || lower.find(operation) != std::string::npos)) {
      const bool lacks_rules =
          name.starts_with("coll_tuned_") && name.ends_with("_algorithm") && !has_rules;
      settings += fmt::format("{}{}={}{}", settings.empty() ? "" : ", ", name, value,
                              lacks_rules ? " (which needs coll_tuned_use_dynamic_rules)" : "");
    }
  }
  return settings;
}

std::string advice_on_tuned(const CollComponents& components, const std::vector<std::string>& ahead,
                            const std::string& operation) {
  std::string advice = fmt::format(
      "Try others with {}--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_{}_algorithm N, as "
      "far as `ompi_info --all` lists them.",
      options_to_pass_over(ahead), operation);
  if (!ahead.empty()) {
    advice += fmt::format(" Open MPI would otherwise put {} before tuned.", joined(ahead));
  }
  if (!components.are_known() && std::ranges::count(ahead, "hcoll") == 0) {
    advice +=
        " If it lists hcoll, which comes before tuned, also set OMPI_MCA_coll_hcoll_enable=0.";
  }
  return advice;
}

}  // namespace

std::string advice_on_algorithm(const Trace& trace, const std::string& function, bool several_hosts,
                                bool between_groups) {
  const std::string operation = plain_name(function);
  const bool open_mpi = Transport(trace).is_open_mpi();
  const CollComponents components(trace);
  const bool tunable = open_mpi && has_tuned_algorithms(operation) && !between_groups;
  const std::vector<std::string> ahead = open_mpi && !between_groups
                                             ? components.before_tuned(several_hosts)
                                             : std::vector<std::string>();
  const std::string settings = own_settings(trace, operation, tunable && ahead.empty());
  std::string advice =
      "Unless other messages are as slow, suspect the library's choice of algorithm. ";
  if (!settings.empty()) {
    advice += fmt::format("This run set {}: run it again with that changed.", settings);
  } else if (tunable) {
    advice += advice_on_tuned(components, ahead, operation);
  } else if (open_mpi) {
    advice += fmt::format(
        "Open MPI's tuned component offers no choice for {}{}, so try {}another collective or "
        "another MPI library.",
        function, between_groups ? " on an inter-communicator" : "",
        ahead.empty() ? "" : options_to_pass_over(ahead) + "or ");
  } else {
    advice += "Run it again with another of the library's collective algorithms.";
  }
  return advice + fmt::format(" `landfall compare` then shows what changed{}.",
                              several_hosts ? ", the order of hosts included" : "");
}

}  // namespace landfall::report
