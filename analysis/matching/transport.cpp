#include "analysis/matching/transport.hpp"

#include <cstdlib>
#include <sstream>

namespace landfall::analysis {

using namespace model;

Transport::Transport(const Trace& trace)
    : trace_(trace), open_mpi_(trace.run.library.starts_with("Open MPI")) {
  ob1_ = open_mpi_ && setting("pml") == "ob1";
  progress_thread_ = is_on("btl_tcp_progress_thread");
  std::istringstream names(setting("btl").value_or(""));
  for (std::string name; std::getline(names, name, ',');) {
    if (name == "tcp") {
      tcp_ = true;
    } else if (name == "vader" || name == "sm" || name == "smcuda") {
      shared_memory_ = true;
    } else if (name != "self") {
      other_network_ = true;
    }
  }
}

bool Transport::on_one_host(Rank a, Rank b) const {
  const HostId host = trace_.ranks[a].placement.host;
  return host.valid() && host == trace_.ranks[b].placement.host;
}

bool Transport::over_tcp(Rank a, Rank b) const {
  return ob1_ && tcp_ && !other_network_ && a != b && !(shared_memory_ && on_one_host(a, b));
}

std::vector<Transport::Limit> Transport::eager_limits() const {
  std::vector<Limit> limits;
  for (const char* name : {"tcp", "vader", "sm"}) {
    const std::string limit = "btl_" + std::string(name) + "_eager_limit";
    if (const std::optional<std::string> value = setting(limit)) {
      limits.push_back({limit, std::strtoull(value->c_str(), nullptr, 10)});
    }
  }
  return limits;
}

std::optional<Transport::Limit> Transport::eager_limit(Rank a, Rank b) const {
  if (over_tcp(a, b) || (ob1_ && shared_memory_ && on_one_host(a, b))) {
    for (const Limit& limit : eager_limits()) {
      if (over_tcp(a, b) == (limit.setting == "btl_tcp_eager_limit")) {
        return limit;
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Transport::setting(const std::string& name) const {
  for (const auto* values : {&trace_.run.in_force, &trace_.run.settings}) {
    if (const auto found = values->find(name); found != values->end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

bool Transport::is_on(const std::string& name) const {
  const std::string value = setting(name).value_or("0");
  return value != "0" && value != "false";
}

}  // namespace landfall::analysis
