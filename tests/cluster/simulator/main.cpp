// Simulates one run. It reads {"scenario": ..., "outputs": [...]} on stdin, with the members of
// scenario.hpp and archive.hpp, writes those archives, and prints the ranks' clocks as JSON.
#include <deque>
#include <exception>
#include <iostream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "tests/cluster/simulator/archive.hpp"
#include "tests/cluster/simulator/programs.hpp"

namespace landfall::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, host_names, cores_per_host, hosts_per_rack,
                                   host_of_rank, core_of_rank, link_bandwidths, uplink_bandwidths,
                                   memory_bandwidth, link_latency, uplink_latency, memory_latency,
                                   overhead, call_gap, eager_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Noise, seed, of_stretch, of_rank, of_host, of_call,
                                   has_long_tail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, name, style, grid, is_periodic, steps, work, bytes,
                                   rounds, parts, second_share, reductions, reduced_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slowing, ranks, function, first_step, factor, growth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pauses, chance, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Turns, pattern, function, root, bytes, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Algorithms, allreduce, alltoall, bcast)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scenario, machine, noise, program, slowings, pauses, turns,
                                   algorithms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Output, folder, is_plain, time_scale, numbers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, out, in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, init_returned, finalize_entered, computing)

namespace {

nlohmann::json simulate(const Scenario& scenario, const std::vector<Output>& outputs) {
  const ProgramMain program = program_named(scenario.program.name);
  Job job(scenario, !outputs.empty());
  std::deque<Rank> ranks;
  for (int number = 0; number < scenario.ranks(); ++number) {
    ranks.emplace_back(job, number, program);
  }
  job.network.run();
  for (const Rank& rank : ranks) {
    if (!rank.has_ended()) {
      throw std::runtime_error("rank " + std::to_string(rank.number()) + " never ends");
    }
  }
  for (const Output& output : outputs) {
    write_archive(scenario, job.run, output);
  }
  nlohmann::json shares = nlohmann::json::object();
  for (const auto& [function, share] : job.shares) {
    shares[std::string(function)] = share / (scenario.ranks() * scenario.program.steps);
  }
  return {{"clocks", job.run.records},
          {"shares", shares},
          {"traffic_of_hosts", job.network.traffic_of_hosts()},
          {"traffic_of_racks", job.network.traffic_of_racks()}};
}

}  // namespace
}  // namespace landfall::cluster

int main() {
  using namespace landfall::cluster;
  try {
    const nlohmann::json input = nlohmann::json::parse(std::cin);
    std::cout << simulate(input.at("scenario").get<Scenario>(),
                          input.at("outputs").get<std::vector<Output>>())
              << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "simulate_cluster: " << error.what() << '\n';
    return 1;
  }
}
