#include "tracer/ranges/control_names.hpp"

#include <algorithm>
#include <utility>

#include "model/numbered_names.hpp"
#include "tracer/preload/own_work.hpp"
#include "tracer/stacks/checked_memory.hpp"
#include "tracer/stacks/modules.hpp"

namespace landfall::tracer {
namespace {

using formats::journal::RangeName;
using formats::journal::RangeRenaming;

constexpr std::size_t longest_control_name = 127;
/// Past this many names, those that differ only in digits share one. Past twice as many, new ones
/// are ignored.
constexpr std::size_t most_control_names = 256;
constexpr std::size_t most_unconfirmed = 128;

/// Empty unless the address holds a short, null-terminated string without control characters.
std::string text_at(const char* address) {
  CheckedMemory memory;
  std::string text;
  for (auto at = reinterpret_cast<std::uintptr_t>(address);
       address != nullptr && text.size() <= longest_control_name; ++at) {
    const auto letter = memory.read<unsigned char>(at);
    if (letter == 0) {
      return text;
    }
    if (letter < ' ' || letter == 0x7f) {
      break;
    }
    text += static_cast<char>(letter);
  }
  return "";
}

bool is_constant(const char* address) {
  return std::ranges::any_of(loaded_modules(), [&](const LoadedModule& module) {
    return !module.constants_from(reinterpret_cast<std::uintptr_t>(address)).empty();
  });
}

}  // namespace

ControlNames::Name* ControlNames::read(const char* address, bool begins) {
  const OwnWork own;
  std::string text = text_at(address);
  if (text.empty()) {
    return nullptr;
  }
  std::unique_lock lock(mutex_);
  if (names_.size() >= most_control_names && !names_.contains(text)) {
    text = model::family_of(text);
  }
  const auto known = names_.find(text);
  if (known != names_.end() && known->second.has_ended && !known->second.needs_address) {
    return &known->second;
  }
  if (known == names_.end() &&
      (!begins || unconfirmed_ >= most_unconfirmed || names_.size() >= 2 * most_control_names)) {
    return nullptr;
  }
  lock.unlock();
  const bool may_be_recorded = is_constant(address);
  lock.lock();
  Name& name = names_[text];
  if (name.text.empty()) {
    name.number =
        definitions_.add(RangeName{may_be_recorded ? text : "", model::RangeSource::pcontrol});
    name.text = text;
    name.is_recorded = may_be_recorded;
    ++unconfirmed_;
  }
  name.needs_address = false;
  const auto slots = slots_of(address);
  if (const auto free = std::find(slots.begin(), slots.end(), nullptr);
      may_be_recorded && name.constant == nullptr && free != slots.end()) {
    name.constant = address;
    *free = &name;
  }
  return &name;
}

void ControlNames::confirm(Name& name) {
  const OwnWork own;
  const std::lock_guard lock(mutex_);
  unconfirmed_ -= name.has_ended.exchange(true) ? 0 : 1;
  if (!std::exchange(name.is_recorded, true)) {
    definitions_.add(RangeRenaming{name.number, name.text});
  }
}

void ControlNames::withdraw_unconfirmed() {
  const std::lock_guard lock(mutex_);
  for (const auto& [text, name] : names_) {
    if (name.is_recorded && !name.has_ended) {
      definitions_.add(RangeRenaming{name.number, ""});
    }
  }
}

void ControlNames::forget_addresses() {
  const std::lock_guard lock(mutex_);
  for (auto& [text, name] : names_) {
    name.needs_address = name.constant.exchange(nullptr) != nullptr || name.needs_address;
  }
  for (auto& slots : by_address_) {
    std::fill(slots.begin(), slots.end(), nullptr);
  }
}

}  // namespace landfall::tracer
