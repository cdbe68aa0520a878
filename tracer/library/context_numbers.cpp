#include "tracer/library/context_numbers.hpp"

#include <utility>

#include "formats/hash.hpp"

namespace landfall::tracer {
namespace {

namespace journal = formats::journal;

// Names for a shared definition, which must not carry the name of just one of its users.
constexpr const char* several_names = "(several names)";
constexpr const char* other_files = "(other files)";

}  // namespace

Lineage Lineage::child(std::uint64_t family, std::uint64_t earlier) const {
  const std::uint64_t identity = formats::fingerprint(journal::pack(own, family, earlier));
  if (!is_shared() && earlier < first_unshared) {
    return {identity, identity};
  }
  const std::uint64_t position =
      earlier < first_unshared ? earlier : first_unshared + earlier % ring_size;
  return {identity, formats::fingerprint(journal::pack(definition, family, position, ring_size))};
}

std::uint32_t ContextNumbers::open(Lineage lineage, journal::Communicator definition,
                                   const std::string& file_name) {
  const std::lock_guard lock(mutex_);
  if (!lineage.is_shared()) {
    return define(lineage.own, definition, file_name);
  }
  auto found = ring_slots_.find(lineage.definition);
  if (found == ring_slots_.end()) {
    const RingSlot fresh{
        define(lineage.definition, definition, file_name.empty() ? "" : other_files)};
    found = ring_slots_.emplace(lineage.definition, fresh).first;
  }
  RingSlot& slot = found->second;
  definition.substitutes = slot.number;
  if (std::exchange(slot.is_open, true)) {
    return define(lineage.own, definition, file_name);
  }
  const std::uint32_t number =
      file_name.empty() ? slot.number : number_with_name(lineage, definition, file_name);
  holders_[number] = &slot;
  return number;
}

std::uint32_t ContextNumbers::number_with_name(Lineage lineage, journal::Communicator substitute,
                                               const std::string& file_name) {
  const std::uint64_t identity = formats::fingerprint(journal::pack(lineage.definition, file_name));
  if (const auto known = named_files_.find(identity); known != named_files_.end()) {
    return known->second;
  }
  if (named_files_.size() >= most_names_()) {
    return substitute.substitutes;
  }
  return named_files_[identity] = define(identity, substitute, file_name);
}

std::uint32_t ContextNumbers::define(std::uint64_t identity, journal::Communicator definition,
                                     const std::string& name) {
  definition.identity = identity;
  const std::uint32_t number = definitions_.add(definition);
  if (!name.empty()) {
    definitions_.add(journal::CommunicatorName{number, name});
  }
  return number;
}

void ContextNumbers::close(std::uint32_t number) {
  const std::lock_guard lock(mutex_);
  const auto holder = holders_.extract(number);
  if (holder.empty()) {
    names_.erase(number);
    return;
  }
  holder.mapped()->is_open = false;
  Name& name = names_[number];
  name.is_reused = true;
  if (!std::exchange(name.is_given, false) && !name.text.empty()) {
    write_name(number, name, several_names);
  }
}

void ContextNumbers::rename(std::uint32_t number, const std::string& name) {
  constexpr std::uint32_t most_changes = 16;
  const std::lock_guard lock(mutex_);
  Name& known = names_[number];
  known.is_given = true;
  if (name != known.text) {
    write_name(number, known,
               known.is_reused || known.changes >= most_changes ? several_names : name);
  }
}

void ContextNumbers::write_name(std::uint32_t number, Name& name, const std::string& text) {
  if (text != name.text) {
    definitions_.add(journal::CommunicatorName{number, text});
    name.text = text;
    ++name.changes;
  }
}

}  // namespace landfall::tracer
