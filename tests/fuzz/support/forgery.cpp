#include "tests/fuzz/support/forgery.hpp"

#include <fstream>

#include "index/layout.hpp"
#include "query/remote/wire.hpp"
#include "query/session.hpp"
#include "report/exports/svg.hpp"
#include "scene/time_scale.hpp"
#include "tests/fuzz/support/indexed_run.hpp"
#include "tests/fuzz/support/wanderer.hpp"
#include "tests/support/halo_run.hpp"
#include "tests/support/random_run.hpp"
#include "tests/support/sampled_run.hpp"
#include "tests/support/window_run.hpp"

namespace landfall::fuzz {
namespace {

using namespace query;

struct Choice {
  std::uint8_t run;
  std::uint8_t variant;
};

struct Edit {
  std::uint32_t offset;
  std::uint8_t part;
  std::uint8_t kind;
  std::uint16_t value;
};

/// Takes it off the front. Missing bytes are zeros.
template <class T>
T take(std::string_view& input) {
  T value{};
  input.remove_prefix(input.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

/// Where `bytes` are a table, `is_aligned` makes a number replace a whole number.
void make_edit(const Edit& edit, std::span<char> bytes, bool is_aligned = false) {
  if (bytes.size() < sizeof(std::uint64_t)) {
    return;
  }
  const auto change = [&]<class Number>(Number /*type*/, auto changed) {
    const auto place = [&](std::size_t offset) {
      offset %= bytes.size() - sizeof(Number) + 1;
      return &bytes[is_aligned ? offset - offset % sizeof(Number) : offset];
    };
    Number here{};
    Number elsewhere{};
    std::memcpy(&here, place(edit.offset), sizeof here);
    std::memcpy(&elsewhere, place(edit.offset + edit.value % 256U), sizeof elsewhere);
    here = static_cast<Number>(changed(here, elsewhere));
    std::memcpy(place(edit.offset), &here, sizeof here);
  };
  const auto by_kind = [&]<class Number>(Number here, Number elsewhere) -> std::uint64_t {
    constexpr std::uint64_t most = std::numeric_limits<Number>::max();
    switch (edit.kind / 3 % 6) {
      case 0:
        return edit.value % 8U;
      case 1:
        return here + (edit.value % 2 == 0 ? 1 : most);
      case 2:
        return here ^ (std::uint64_t{1} << (edit.value % (8 * sizeof here)));
      case 3:
        return std::array{std::uint64_t{0}, most, most / 2, most / 2 + 1}.at(edit.value % 4U);
      case 4:
        return elsewhere;
      default:
        return edit.value;
    }
  };
  edit.kind % 3 == 0   ? change(std::uint8_t{}, by_kind)
  : edit.kind % 3 == 1 ? change(std::uint32_t{}, by_kind)
                       : change(std::uint64_t{}, by_kind);
}

/// Returns whether the work came to its end.
bool attempt(const auto& work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return false;
  }
}

constexpr std::size_t genuine_runs = 6;

model::Trace genuine_run(std::size_t number) {
  switch (number) {
    case 0:
      return synthetic::solver_run();
    case 1:
      return synthetic::halo_run(3, 12, true);
    case 2:
      return synthetic::window_run(1).trace;
    case 3:
      return analysis::trace_of({.seed = 1});
    case 4:
      return analysis::trace_of({.seed = 2, .killed_at = 0.6, .disturbed = true});
    default:
      return analysis::hung_job(3);
  }
}

/// A run's index and replies as Landfall makes them.
struct Genuine {
  explicit Genuine(std::size_t number) {
    run.write(genuine_run(number));
    const auto read = [&](const std::string& name) {
      return index::open_part(run.location().folder / name).read_all();
    };
    head = read(index::head_name);
    const index::Head parsed = index::parse_head(head);
    processes = read(parsed.processes.at(0).name);
    operations = read(parsed.operations.name);

    session = session_on(run.source(), genuine_run(number));
    outline = session->ask(GetOutline());
    Wanderer wanderer(outline, 1);
    for (std::size_t count = 0; count < Wanderer::round; ++count) {
      const Request request = wanderer.next();
      attempt([&] {
        const Reply reply = session->answer(request, {});
        wanderer.learn_from(reply);
        // A client computes with these, and only shows the others.
        const bool is_rich = std::holds_alternative<Outline>(reply) ||
                             std::holds_alternative<NamedSide>(reply) ||
                             std::holds_alternative<PackedFigures>(reply);
        replies.insert(replies.end(), is_rich ? 12 : 1, {request, remote::pack_reply(reply)});
      });
    }
  }

  IndexedRun run;
  std::string head;
  std::string processes;
  std::string operations;
  std::shared_ptr<Session> session;
  Outline outline;
  std::vector<std::pair<Request, std::string>> replies;
};

const Genuine& genuine_for(Choice choice) {
  static std::array<std::optional<Genuine>, genuine_runs> all;
  std::optional<Genuine>& genuine = all.at(choice.run % genuine_runs);
  return genuine ? *genuine : genuine.emplace(choice.run % genuine_runs);
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
}

void forge_index(const Genuine& genuine, std::string_view edits) {
  const std::filesystem::path& folder = genuine.run.location().folder;
  index::Head head = index::parse_head(genuine.head);
  std::array files{std::pair(&head.processes.front(), genuine.processes),
                   std::pair(&head.operations, genuine.operations)};
  std::vector<Edit> of_head;
  while (!edits.empty()) {
    const auto edit = take<Edit>(edits);
    auto& [entry, bytes] = files.at(edit.part / 8 % 4 == 0 ? 1 : 0);
    const std::size_t tables = bytes.size() - entry->size_of_values;
    if (edit.part % 8 < 3) {
      of_head.push_back(edit);
    } else if (edit.part % 8 < 5) {
      make_edit(edit, std::span(bytes).subspan(tables));
    } else {
      make_edit(edit, std::span(bytes).first(tables), true);
    }
  }
  for (auto& [entry, bytes] : files) {
    entry->checksums = {index::checksum_of(bytes)};
    entry->checksum_of_values =
        index::checksum_of(std::string_view(bytes).substr(bytes.size() - entry->size_of_values));
    entry->version = {};
    replace_file(folder / entry->name, bytes);
  }

  std::string bytes = index::head_file_of(head);
  const std::size_t checksum_at = bytes.find('\n') + 1;
  const std::size_t packed_at = checksum_at + sizeof(std::uint64_t);
  // The overview is most of the head, and would draw most of the edits.
  const std::vector<scene::Totals>& overview = head.drawing.overview;
  const std::size_t overview_at = bytes.rfind(shards::pack(overview));
  for (const Edit& edit : of_head) {
    const std::size_t end = edit.part / 8 == 0 ? bytes.size() : overview_at;
    make_edit(edit, std::span(bytes).first(end).subspan(packed_at));
  }
  bytes.replace(checksum_at, sizeof(std::uint64_t),
                shards::pack(index::checksum_of(std::string_view(bytes).substr(packed_at))));
  replace_file(folder / index::head_name, bytes);
}

/// Gives one reply, whatever it is asked.
class StandIn final : public Session {
 public:
  explicit StandIn(Reply reply) : reply_(std::move(reply)) {}
  Reply answer(const Request& /*request*/, const model::Progress& /*progress*/) override {
    return reply_;
  }

 private:
  Reply reply_;
};

void walk_through_steps(const Outline& outline, const Outline& other) {
  const scene::StepList steps = outline.steps();
  scene::View view = outline.first_views[0];
  view.time = scene::confined(scene::zoomed(view.time, view.time.middle(), 0.5), outline.bounds);
  scene::ruler_for({view.time, 0, 640});
  scene::step_at(steps, view.time.middle());
  if (steps.ranges.empty()) {
    return;
  }
  for (const std::size_t step : {scene::step_beside(steps, view, scene::Direction::forward),
                                 scene::slowest_step(steps), scene::typical_step(steps)}) {
    view = scene::view_of_step(steps, step, view);
    scene::step_beside(steps, view, scene::Direction::backward);
  }
  if (scene::have_common_steps(steps, other.steps())) {
    scene::same_moment_by_step(steps, other.steps(), view.time.middle());
    scene::same_moment_by_step(other.steps(), steps, other.bounds.middle());
  }
}

/// What a client does with a reply, as far as that needs no window.
void use(const Reply& reply, const Genuine& other) {
  if (const auto* frame = std::get_if<Frame>(&reply)) {
    report::svg_of(frame->scene);
  } else if (const auto* picture = std::get_if<Picture>(&reply)) {
    report::svg_of(picture->scene);
  } else if (const auto* chart = std::get_if<scene::Scene>(&reply)) {
    report::svg_of(*chart);
  } else if (const auto* outline = std::get_if<Outline>(&reply)) {
    walk_through_steps(*outline, other.outline);
  } else if (const auto* tree = std::get_if<Tree>(&reply)) {
    report::heaviest_nodes(tree->nodes, 10);
  } else if (std::holds_alternative<PackedFigures>(reply)) {
    StandIn forger(reply);
    compare(forger, *other.session, {});
    compare(*other.session, forger, {});
  } else if (std::holds_alternative<NamedSide>(reply)) {
    StandIn forger(reply);
    compare_call_trees(forger, {}, *other.session, {}, report::TreeDirection::top_down, {});
    compare_call_trees(*other.session, {}, forger, {}, report::TreeDirection::bottom_up, {});
  }
}

}  // namespace

bool try_forged_index(std::string_view input) {
  const auto choice = take<Choice>(input);
  const Genuine& genuine = genuine_for(choice);
  forge_index(genuine, input);
  std::unique_ptr<index::Index> opened;
  if (!attempt([&] { opened = index::Index::open(genuine.run.location()); })) {
    return false;
  }
  // The commands take their figures from the head alone.
  Source source = genuine.run.source();
  std::shared_ptr<Session> session = open_session(source);
  attempt([&] { session->ask(Summarise{choice.variant % 2 == 0, {.all = true}}); });
  attempt([&] { session->ask(Predict{choice.variant % 2 == 0}); });
  if (!attempt([&] { opened->map_tables({}); })) {
    return false;
  }

  // A part of a run is cut from the index's events, and analysed anew.
  if (choice.variant % 4 == 3) {
    source.selection.time.begin = genuine.outline.bounds.middle() / 2;
  }
  session = open_session(source);
  const bool is_open = attempt([&] {
    session->ask(DrawFrame{session->ask(GetOutline()).first_views[0], {{640, 400}}});
  });
  Wanderer wanderer(genuine.outline, choice.variant);
  for (std::size_t count = 0; is_open && count < Wanderer::round; ++count) {
    attempt([&] {
      const Reply reply = session->answer(wanderer.next(), {});
      wanderer.learn_from(reply);
      if (!std::holds_alternative<Frame>(reply) && !std::holds_alternative<scene::Scene>(reply)) {
        use(reply, genuine);
      }
    });
  }
  return is_open;
}

bool try_forged_reply(std::string_view input) {
  const auto choice = take<Choice>(input);
  const Genuine& genuine = genuine_for(choice);
  const auto& asked = genuine.replies[choice.variant % genuine.replies.size()];
  remote::Message message{remote::Message::Kind::reply, 1, 1, asked.second};
  std::vector<Edit> of_message;
  while (!input.empty()) {
    const auto edit = take<Edit>(input);
    edit.part % 32 == 0 ? of_message.push_back(edit) : make_edit(edit, message.body);
  }
  std::string received = remote::encode(message);
  for (const Edit& edit : of_message) {
    // Half of them go to the length and to the header of the compressed data.
    make_edit(edit, std::span(received).first(edit.part % 64 == 0 ? 16 : received.size()));
  }
  return attempt([&] {
    use(remote::unpack_reply(asked.first, remote::take_message(received).value().body), genuine);
  });
}

std::string seeded_input(std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string input(sizeof(Choice) + (1 + random() % 4) * sizeof(Edit), '\0');
  std::ranges::generate(input, [&] { return static_cast<char>(random()); });
  return input;
}

}  // namespace landfall::fuzz
