// Every single flipped bit in a journal either changes nothing that is read, or is an Error.
#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "formats/journal/layout/definitions.hpp"
#include "formats/journal/read/state_snapshot.hpp"
#include "formats/journal/read/thread_reader.hpp"
#include "formats/journal/system/scratch_folder.hpp"
#include "formats/journal/write/definitions_writer.hpp"
#include "formats/journal/write/state_writer.hpp"
#include "formats/journal/write/thread_writer.hpp"

namespace landfall::formats::journal {
namespace {

namespace fs = std::filesystem;

class Integrity : public testing::Test {
 protected:
  /// Flips each bit of `count` bytes from `first` on. `read` gives all that the file says.
  void flip_each_bit(std::size_t first, std::size_t count,
                     const std::function<std::string()>& read) {
    const std::string right = read();
    const File file = File::open_to_write(path);
    std::size_t errors = 0;
    for (std::size_t bit = 8 * first; bit < 8 * (first + count); ++bit) {
      flip(file, bit);
      try {
        EXPECT_TRUE(read() == right) << "bit " << bit;
      } catch (const Error&) {
        ++errors;
      }
      flip(file, bit);
    }
    EXPECT_GT(errors, count);
  }

  static void flip(const File& file, std::size_t bit) {
    std::uint8_t byte = 0;
    file.read_at(bit / 8, &byte, 1);
    byte ^= static_cast<std::uint8_t>(1U << bit % 8);
    file.write_at(bit / 8, &byte, 1);
  }

  ScratchFolder folder{fs::temp_directory_path()};
  fs::path path = folder.path() / "file";
};

struct RecordBytes {
  std::string bytes;

  void operator()(const auto& record) {
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
  }
};

/// With short and full forms, and both records that are changed after they were committed.
void write_calls(ThreadWriter& writer, Tick time) {
  const auto send = PackedOperation::transfer(Kind::send, {}, 1, 2, 3, 4);
  writer.put_enter(1, time);
  writer.put_operation(send, RecordType::begun);
  UnsizedOperation* unsized = writer.put_unsized(send);
  writer.put_return(time + 50, false);
  writer.put_posted(1);
  writer.put_reported(1, Kind::send, Outcome::reported, time + 20);
  GrowingPolls* polls = writer.put(GrowingPolls{.site = 2, .first_enter = time + 100});
  writer.commit();
  unsized->bytes = ChangeableWord::of(123'456'789'012);
  polls->add(time + 100, time + 5'000'000'000);
}

TEST_F(Integrity, OfAThreadsHeadWindowAndBlocks) {
  ThreadWriter writer(path);
  write_calls(writer, Tick{1} << 50);
  writer.flush();
  write_calls(writer, Tick{1} << 51);
  ThreadHead& head = writer.head();
  head.status.poll_site.publish(2);
  head.status.poll_enter.publish(Tick{1} << 52);
  head.status.awaited.add_wide(head.awaited[0] = 0x7f12'3456'7890);
  head.status.awaited.add_wide(head.awaited[1] = 0xac00'0001);

  const auto read = [&] {
    const ThreadReader reader(path);
    RecordBytes records;
    reader.for_each(records);
    return records.bytes +
           pack(reader.head().poll_enter, reader.head().poll_site, reader.head().awaited);
  };
  flip_each_bit(0, sizeof head.status + 24, read);
  flip_each_bit(offsetof(ThreadHead, window), 140, read);
  flip_each_bit(sizeof head, fs::file_size(path) - sizeof head, read);
}

TEST_F(Integrity, OfTheState) {
  StateWriter writer(path);
  writer.state().threads.publish(2);
  writer.new_entry() = {CheckedWord::of(1), CheckedWord::of(0x7f12'3456'7890),
                        CheckedWord::of(Tick{1} << 50), CheckedWord::of(7)};
  writer.mark_stopped(Tick{1} << 51, "the disk is full");
  flip_each_bit(0, sizeof(StateHead) + 2 * sizeof(LiveRequest), [&] {
    const StateSnapshot state = read_state(path);
    std::string bytes = pack(state.phase, state.alive_at, state.threads, state.stop_reason);
    for (const auto& [number, handle, completed, not_before] : state.requests) {
      bytes += pack(number, handle, completed, not_before);
    }
    return bytes;
  });
}

TEST_F(Integrity, OfTheDefinitions) {
  DefinitionsWriter writer(path, {.rank = 1, .world_size = 2, .host = "node"});
  writer.add(Property{"name", "value"});
  writer.add(ClockPair{1, 2, 3});
  writer.add(Module{"/bin/program", 4, 5, "id"});
  writer.add(PythonFunction{"solve", "solver.py"});
  writer.add(Frame{no_number, Frame::Kind::python, 0, 19});
  writer.add(Site{"MPI_Send", 0, 6});
  writer.add(Group{{{0, 1, 2}}});
  writer.add(Communicator{.identity = 7, .group = 0});
  writer.add(CommunicatorName{0, "world"});
  // No bit of this file is unused, so a flip that is no Error is a fault.
  flip_each_bit(0, fs::file_size(path), [&] {
    std::string bytes = File::open(path).read_all();
    if (const std::string damage = parse_definitions(bytes, path).damage; !damage.empty()) {
      throw Error(damage);
    }
    return bytes;
  });
}

}  // namespace
}  // namespace landfall::formats::journal
