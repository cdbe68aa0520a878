#include "tests/cluster/simulator/programs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <stdexcept>

#include "tests/cluster/simulator/halo.hpp"
#include "tests/cluster/simulator/noise.hpp"

namespace landfall::cluster {
namespace {

/// Beyond the directions of any grid.
enum Tag : int { turn_tag = 10, answer_tag, task_tag, result_tag, first_request_tag };

Bytes share_of(Bytes bytes, double share) {
  return std::max<Bytes>(8, static_cast<Bytes>(static_cast<double>(bytes) * share));
}

void pass_token(Rank& rank, const Turns& turns) {
  if (rank.number() > 0) {
    rank.recv(rank.number() - 1, turn_tag);
  }
  rank.compute_for("handle_share", turns.seconds);
  if (rank.number() + 1 < rank.world().size) {
    rank.send(rank.number() + 1, turn_tag, turns.bytes);
  }
}

void deal_with_root(Rank& rank, const Turns& turns) {
  const bool asks = turns.pattern != "scatter";
  const bool answers = turns.pattern != "gather";
  // A server takes any rank's request, but not that of a rank which is already a step ahead.
  const int tag = asks && answers ? first_request_tag + rank.step() : turn_tag;
  if (rank.number() != turns.root) {
    if (asks) {
      rank.send(turns.root, tag, turns.bytes);
    }
    if (answers) {
      rank.recv(turns.root, answer_tag);
    }
    return;
  }
  for (int other = 0; other < rank.world().size; ++other) {
    if (other == turns.root) {
      continue;
    }
    const int client = asks ? rank.recv(answers ? any_source : other, tag).peer : other;
    if (turns.seconds > 0) {
      rank.compute_for("handle_share", turns.seconds);
    }
    if (answers) {
      rank.send(client, answer_tag, turns.bytes);
    }
  }
}

/// What ends a step in every program: the scenario's turns, and the program's reductions.
void end_step(Rank& rank, std::string_view reducing_function, int line = __builtin_LINE()) {
  const Program& program = rank.scenario().program;
  const Turns& turns = rank.scenario().turns;
  const auto take_turns = [&] {
    if (turns.pattern == "at_once") {
      rank.compute_for("handle_share", turns.seconds);
    } else if (turns.pattern == "token") {
      pass_token(rank, turns);
    } else {
      deal_with_root(rank, turns);
    }
  };
  const auto reduce = [&] { rank.allreduce(program.reduced_bytes); };
  if (!turns.pattern.empty()) {
    rank.call(turns.function, take_turns, line);
  }
  for (int reduction = 0; reduction < program.reductions; ++reduction) {
    rank.call(reducing_function, reduce, line + 1);
  }
}

void stencil(Rank& rank) {
  const Program& program = rank.scenario().program;
  Halo halo(rank);
  while (rank.next_step()) {
    if (program.style == "overlap") {
      rank.call("start_halo", [&] { halo.post(program.bytes); });
      rank.compute("update_cells", 1 - program.second_share);
      rank.call("finish_halo", [&] { halo.finish(); });
    } else {
      rank.compute("update_cells", 1 - program.second_share);
      rank.call("exchange_halo", [&] { halo.exchange(program.bytes); });
    }
    if (program.second_share > 0) {
      rank.compute("apply_fluxes", program.second_share);
    }
    end_step(rank, "residual");
  }
}

/// A spectral code on pencils, with a communicator for each row and each column of ranks.
void transposes(Rank& rank) {
  const Program& program = rank.scenario().program;
  const Halo grid(rank);
  const Communicator row = rank.split(grid.line(0));
  const Communicator column = rank.split(grid.line(1));
  const auto transpose = [&](const Communicator& among) {
    for (int round = 0; round < program.rounds; ++round) {
      rank.alltoall(among, share_of(program.bytes, 4.0 / among.size));
    }
  };
  const double pass = (1 - program.second_share) / 3;
  while (rank.next_step()) {
    rank.call("forward_transform", [&] {
      rank.compute("fft_lines", pass);
      rank.call("transpose_rows", [&] { transpose(row); });
      rank.compute("fft_lines", pass);
      rank.call("transpose_columns", [&] { transpose(column); });
      rank.compute("fft_lines", pass);
    });
    rank.compute("nonlinear_term", program.second_share);
    end_step(rank, "total_energy");
  }
}

void sweep(Rank& rank, const Halo& grid) {
  const Program& program = rank.scenario().program;
  const bool blocks = program.style == "blocking" || program.style == "sendrecv";
  std::vector<Request> sends;
  for (int block = 0; block < program.parts; ++block) {
    for (const int direction : {0, 2}) {
      if (const std::optional<int> upstream = grid.neighbour(direction ^ 1)) {
        rank.recv(*upstream, direction);
      }
    }
    rank.compute("solve_block", program.second_share / program.parts);
    for (const int direction : {0, 2}) {
      const std::optional<int> downstream = grid.neighbour(direction);
      if (downstream && blocks) {
        rank.send(*downstream, direction, program.bytes);
      } else if (downstream) {
        sends.push_back(rank.isend(*downstream, direction, program.bytes));
      }
    }
  }
  if (!sends.empty()) {
    rank.waitall(sends);
  }
}

/// Sweeps from one corner of an open grid. Without reductions the pipeline fills only once.
void wavefront(Rank& rank) {
  const Program& program = rank.scenario().program;
  const Halo grid(rank);
  while (rank.next_step()) {
    rank.compute("build_sources", 1 - program.second_share);
    rank.call("sweep", [&] { sweep(rank, grid); });
    end_step(rank, "flux_error");
  }
}

/// Gives each task to whichever worker has just finished. A task of no bytes ends the batch.
void hand_out_tasks(Rank& rank) {
  const Program& program = rank.scenario().program;
  const int workers = rank.world().size - 1;
  const double share = program.second_share / (workers * program.parts);
  int tasks_left = workers * program.parts;
  for (int unasked = workers, busy = 0; unasked > 0 || busy > 0;) {
    int worker = workers + 1 - unasked;
    if (unasked > 0) {
      --unasked;
    } else {
      worker = rank.recv(any_source, result_tag).peer;
      --busy;
    }
    if (tasks_left > 0) {
      rank.compute("prepare_task", share);
      --tasks_left;
      ++busy;
      rank.send(worker, task_tag, program.bytes);
    } else {
      rank.send(worker, task_tag, 0);
    }
  }
}

void work_on_tasks(Rank& rank) {
  const Program& program = rank.scenario().program;
  while (rank.recv(0, task_tag).bytes > 0) {
    rank.compute("evaluate_task", 1.0 / program.parts);
    rank.send(0, result_tag, share_of(program.bytes, 0.25));
  }
}

void master_workers(Rank& rank) {
  const Program& program = rank.scenario().program;
  while (rank.next_step()) {
    rank.call("share_model", [&] { rank.bcast_from_first(4 * program.bytes); });
    if (rank.number() == 0) {
      rank.call("hand_out_tasks", [&] { hand_out_tasks(rank); });
    } else {
      rank.call("work_on_tasks", [&] { work_on_tasks(rank); });
    }
    end_step(rank, "best_score");
  }
}

/// Each level has half of the cells of the one above in each dimension.
void v_cycle(Rank& rank, Halo& halo, int level) {
  const Program& program = rank.scenario().program;
  const auto dimensions = static_cast<double>(program.grid.size());
  const double cells = std::exp2(-dimensions * level) * (1 - std::exp2(-dimensions));
  const Bytes bytes = share_of(program.bytes, std::exp2((1 - dimensions) * level));
  rank.call("exchange_ghosts", [&] { halo.exchange(bytes); });
  rank.compute("smooth", cells * (1 - program.second_share) / 2);
  if (level + 1 == program.parts) {
    return rank.call("coarse_solve", [&] { rank.allreduce(program.reduced_bytes); });
  }
  rank.compute("restrict_residual", cells * program.second_share);
  rank.call("v_cycle", [&] { v_cycle(rank, halo, level + 1); });
  rank.call("exchange_ghosts", [&] { halo.exchange(bytes); });
  rank.compute("smooth", cells * (1 - program.second_share) / 2);
}

void multigrid(Rank& rank) {
  Halo halo(rank);
  while (rank.next_step()) {
    rank.call("v_cycle", [&] { v_cycle(rank, halo, 0); });
    end_step(rank, "residual_norm");
  }
}

/// A faint wave of density travels through the grid, so the work and the messages' sizes change
/// from rank to rank and from step to step.
void particles(Rank& rank) {
  constexpr double wave_height = 0.01;
  constexpr int steps_between_rebuilds = 5;
  constexpr double rebuild_share = 0.15;
  const Program& program = rank.scenario().program;
  const std::uint64_t seed = rank.scenario().noise.seed;
  Halo halo(rank);
  const double place = static_cast<double>(halo.coordinate(0)) / program.grid[0];
  const double speed = 0.02 + 0.1 * uniform(seed, Draw::particles, {0});
  while (rank.next_step()) {
    const double density =
        1 + wave_height * std::sin(2 * std::numbers::pi * (place - speed * rank.step()));
    rank.call("share_ghosts", [&] { halo.exchange(share_of(program.bytes, density)); });
    rank.compute("pair_forces", density * (1 - program.second_share));
    rank.compute("push_particles", density * program.second_share);
    const double leaving = 0.2 * uniform(seed, Draw::migrants, {rank.number(), rank.step()});
    rank.call("migrate", [&] { halo.exchange(share_of(program.bytes, leaving)); });
    if (rank.step() % steps_between_rebuilds == 0) {
      rank.compute("build_lists", density * rebuild_share);
    }
    end_step(rank, "kinetic_energy");
  }
}

}  // namespace

ProgramMain program_named(const std::string& name) {
  const std::map<std::string, ProgramMain> programs{
      {"stencil", stencil},     {"transposes", transposes},         {"wavefront", wavefront},
      {"multigrid", multigrid}, {"master_workers", master_workers}, {"particles", particles}};
  const auto found = programs.find(name);
  if (found == programs.end()) {
    throw std::invalid_argument("there is no program " + name);
  }
  return found->second;
}

}  // namespace landfall::cluster
