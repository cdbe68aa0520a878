#include "tests/cluster/simulator/halo.hpp"

#include <numeric>

namespace landfall::cluster {

Halo::Halo(Rank& rank) : rank_(rank), program_(rank.scenario().program) {}

int Halo::stride(int dimension) const {
  const auto first = program_.grid.begin();
  return std::accumulate(first, first + dimension, 1, std::multiplies<>());
}

int Halo::coordinate(int dimension) const {
  return rank_.number() / stride(dimension) % program_.grid[dimension];
}

std::optional<int> Halo::neighbour(int direction) const {
  const int dimension = direction / 2;
  const int size = program_.grid[dimension];
  const int own = coordinate(dimension);
  const int other = own + (direction % 2 == 0 ? 1 : -1);
  if (!program_.is_periodic && (other < 0 || other >= size)) {
    return std::nullopt;
  }
  return rank_.number() + ((other + size) % size - own) * stride(dimension);
}

Members Halo::line(int dimension) const {
  Members members;
  for (int other = 0; other < program_.grid[dimension]; ++other) {
    members.push_back(rank_.number() + (other - coordinate(dimension)) * stride(dimension));
  }
  return members;
}

void Halo::post(Bytes bytes) {
  for (int direction = 0; direction < directions(); ++direction) {
    if (const std::optional<int> from = neighbour(direction)) {
      requests_.push_back(rank_.irecv(*from, direction ^ 1));
    }
  }
  for (int direction = 0; direction < directions(); ++direction) {
    if (const std::optional<int> to = neighbour(direction)) {
      requests_.push_back(rank_.isend(*to, direction, bytes));
    }
  }
}

void Halo::finish() {
  if (program_.style == "wait_each") {
    for (const Request& request : requests_) {
      rank_.wait(request);
    }
  } else {
    rank_.waitall(requests_);
  }
  requests_.clear();
}

void Halo::shift(int direction, Bytes bytes) {
  const std::optional<int> to = neighbour(direction);
  const std::optional<int> from = neighbour(direction ^ 1);
  if (program_.style == "sendrecv" && to && from) {
    return rank_.sendrecv(*to, *from, direction, bytes);
  }
  const bool sends_first = coordinate(direction / 2) % 2 == 0;
  if (to && sends_first) {
    rank_.send(*to, direction, bytes);
  }
  if (from) {
    rank_.recv(*from, direction);
  }
  if (to && !sends_first) {
    rank_.send(*to, direction, bytes);
  }
}

void Halo::exchange(Bytes bytes) {
  for (int round = 0; round < program_.rounds; ++round) {
    if (program_.style == "sendrecv" || program_.style == "blocking") {
      for (int direction = 0; direction < directions(); ++direction) {
        shift(direction, bytes);
      }
    } else {
      post(bytes);
      finish();
    }
  }
}

}  // namespace landfall::cluster
