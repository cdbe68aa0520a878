#include "formats/otf2/write/range_and_file_events.hpp"

#include <algorithm>
#include <array>

namespace landfall::formats::otf2::write {

using journal::FoldKey;
using journal::FoldKind;

bool RangeAndFileEvents::is_valid(const journal::RangeEdge& edge) const {
  return edge.type == journal::RecordType::range_begins
             ? edge.name < ids_.ranges.size() && open_.size() < journal::deepest_range
             : !open_.empty();
}

bool RangeAndFileEvents::is_valid(const journal::Fold& fold) const {
  const FoldKey key = fold.key;
  const std::size_t position = key.joins != 0 ? run_.size() : 0;
  return key.kind <= FoldKind::poll && position < journal::most_folds_in_a_run &&
         key.number < (key.kind == FoldKind::range ? ids_.ranges.size() : ids_.sites.size()) &&
         (key.kind != FoldKind::file_call || key.file < ids_.files.size()) &&
         (key.parent == FoldKey::no_parent ||
          (key.parent < position && run_[key.parent].fold.key.kind == FoldKind::range));
}

void RangeAndFileEvents::enter(OpenRange range) {
  open_.push_back(range);
  if (range.region != program_region) {
    events_.write(OTF2_EvtWriter_Enter, range.region);
  }
}

void RangeAndFileEvents::leave() {
  if (const auto [region, resumes] = open_.back(); region != program_region) {
    if (resumes) {
      events_.set_number(Attribute::count, 0);
    }
    events_.write(OTF2_EvtWriter_Leave, region);
  }
  open_.pop_back();
}

void RangeAndFileEvents::write(const journal::RangeEdge& edge) {
  events_.move_to(clock_(edge.time));
  if (edge.type == journal::RecordType::range_begins) {
    enter({ids_.ranges[edge.name], edge.resumes != 0});
  } else {
    leave();
  }
}

void RangeAndFileEvents::add(const journal::Fold& fold) {
  if (fold.key.joins == 0) {
    write_run();
  }
  const std::uint64_t first = clock_(fold.first_enter);
  const std::uint64_t last = clock_(std::min(fold.first_enter + fold.inside, fold.last_return));
  run_.push_back({fold, first, std::max(first, last) - first});
}

void RangeAndFileEvents::write_run() {
  std::uint64_t length_ns = 0;
  journal::Tick end = 0;
  for (std::size_t position = run_.size(); position-- > 0;) {
    Member& member = run_[position];
    // If the journal ends inside a range, the range's time lacks that entry, but its children's
    // does not.
    member.length_ns = std::max(member.length_ns, member.of_children_ns);
    const std::size_t parent = member.fold.key.parent;
    (parent == FoldKey::no_parent ? length_ns : run_[parent].of_children_ns) += member.length_ns;
    end = std::max({end, member.fold.last_return, member.fold.open_since});
  }
  if (run_.empty()) {
    return;
  }
  events_.move_to(run_.front().first_ns);
  write_members(FoldKey::no_parent, length_ns, clock_(end));
  for (const Member& member : run_) {
    if (member.fold.open_since != 0) {
      events_.move_to(clock_(end));
      enter({ids_.ranges[member.fold.key.number]});
    }
  }
  run_.clear();
}

void RangeAndFileEvents::write_members(std::size_t parent, std::uint64_t rest_ns,
                                       std::uint64_t end_ns) {
  for (std::size_t position = parent == FoldKey::no_parent ? 0 : parent + 1; position < run_.size();
       ++position) {
    const Member& member = run_[position];
    if (member.fold.key.parent == parent && (member.fold.count > 0 || member.length_ns > 0)) {
      events_.move_to(std::min(member.first_ns, end_ns - std::min(end_ns, rest_ns)));
      write_member(position, events_.now() + member.length_ns);
      rest_ns -= member.length_ns;
    }
  }
}

void RangeAndFileEvents::write_member(std::size_t position, std::uint64_t end_ns) {
  const auto& [fold, first_ns, length_ns, of_children_ns] = run_[position];
  if (fold.key.kind == FoldKind::range) {
    const std::uint32_t region = ids_.ranges[fold.key.number];
    enter({region});
    write_members(position, of_children_ns, end_ns);
    events_.move_to(end_ns);
    if (fold.count != 1 && region != program_region) {
      events_.set_number(Attribute::count, fold.count);
    }
    return leave();
  }
  const RankIds::Site site = ids_.sites[fold.key.number];
  events_.set_site(site.calling_context);
  events_.write(OTF2_EvtWriter_Enter, site.region);
  if (fold.key.kind == FoldKind::file_call) {
    write_file_call(fold, end_ns);
  } else if (fold.count > 1) {
    events_.set_number(Attribute::polls, fold.count);
    events_.set_number(Attribute::poll_time, length_ns);
  }
  events_.move_to(end_ns);
  events_.write(OTF2_EvtWriter_Leave, site.region);
}

void RangeAndFileEvents::write_file_call(const journal::Fold& fold, std::uint64_t end_ns) {
  // In the order of model::FileOperation.
  constexpr std::array<OTF2_IoOperationMode, 3> modes{
      OTF2_IO_OPERATION_MODE_READ, OTF2_IO_OPERATION_MODE_WRITE, OTF2_IO_OPERATION_MODE_FLUSH};
  const std::uint32_t handle = ids_.files[fold.key.file];
  if (const auto mode = static_cast<std::size_t>(ids_.sites[fold.key.number].file_operation);
      mode < modes.size()) {
    // Each is complete before the next begins, so all can have one id.
    constexpr std::uint64_t id = 0;
    events_.write(OTF2_EvtWriter_IoOperationBegin, handle, modes[mode],
                  OTF2_IoOperationFlag{OTF2_IO_OPERATION_FLAG_NONE}, fold.bytes, id);
    events_.move_to(end_ns);
    events_.write(OTF2_EvtWriter_IoOperationComplete, handle, fold.bytes, id);
  } else {
    events_.set_file(handle);
  }
  if (fold.count > 1) {
    events_.set_number(Attribute::count, fold.count);
  }
}

void RangeAndFileEvents::finish(std::uint64_t ns) {
  while (!open_.empty()) {
    events_.move_to(ns);
    if (open_.back().region != program_region) {
      events_.set_flag(Attribute::unfinished);
    }
    leave();
  }
}

}  // namespace landfall::formats::otf2::write
