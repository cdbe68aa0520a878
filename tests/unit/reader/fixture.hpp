// Gives each test a folder for archives, and checks the invariants of every trace that it reads.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

#include "analysis/matching/matching.hpp"
#include "formats/load.hpp"
#include "formats/otf2/names.hpp"
#include "tests/reader/support/invariants.hpp"
#include "tests/reader/support/workload.hpp"

namespace landfall::archives {

namespace fs = std::filesystem;
namespace attribute = formats::otf2::attribute;
using namespace model;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ReaderTest : public testing::Test {
 protected:
  ReaderTest() {
    std::string name = fs::temp_directory_path() / "landfall-reader-XXXXXX";
    folder = mkdtemp(name.data());
  }

  ~ReaderTest() override {
    writer_.reset();
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  ArchiveWriter& write(const ArchiveOptions& options = {}) {
    return writer_.emplace(folder, options);
  }

  /// Finishes the archive, if one is being written.
  void finish() {
    if (writer_) {
      writer_->finish();
      writer_.reset();
    }
  }

  Trace load(const Selection& selection = {}) {
    finish();
    Trace trace = formats::load_trace(folder, selection);
    check_invariants(trace);
    return trace;
  }

  /// The message with which loading fails.
  std::string refusal() {
    try {
      load();
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "(it was read)";
  }

  std::string contents(const fs::path& file) {
    finish();
    std::ostringstream bytes;
    bytes << std::ifstream(folder / file, std::ios::binary).rdbuf();
    return bytes.str();
  }

  void replace(const fs::path& file, const std::string& bytes) const {
    fs::remove(folder / file);
    std::ofstream(folder / file, std::ios::binary) << bytes;
  }

  fs::path folder;

 private:
  std::optional<ArchiveWriter> writer_;
};

inline Request request(const Trace& trace, int rank, int row) {
  return trace.ranks[Rank(rank)].request(RequestId(row));
}

/// "MPI_Send 10-20"; "none" for an invalid call.
inline std::string describe(const Trace& trace, int rank, CallId call) {
  if (!call.valid()) {
    return "none";
  }
  const TimeRange range = trace.ranks[Rank(rank)].calls.range(call);
  return trace.region_of({Rank(rank), call}).name + " " + std::to_string(range.begin.count()) +
         "-" + std::to_string(range.end.count());
}

inline std::vector<std::string> calls_of(const Trace& trace, int rank) {
  std::vector<std::string> calls;
  for (const CallId id : trace.ranks[Rank(rank)].calls.ids()) {
    calls.push_back(describe(trace, rank, id));
  }
  return calls;
}

}  // namespace landfall::archives
