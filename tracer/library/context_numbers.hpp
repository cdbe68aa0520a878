// Numbers a rank's communicators, windows and files, and defines them in the journal. A program
// that makes and frees them in a loop uses a bounded set of definitions over and over.
//
// All members must choose the same definition without a message, so the choice depends only on how
// many siblings were made before. After the first few, siblings reuse a ring of definitions, and
// the order of matching continues from one user of a definition to the next. If the previous user
// is still open, the new one gets a substitute definition. Members that free at different moments
// can disagree on that, which conversion detects and repairs: see
// Catalog::Communicator::is_disputed. A message that is never received before its communicator is
// freed, which MPI forbids, can be paired with a receive on a later user.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "formats/journal/write/definitions_writer.hpp"

namespace landfall::tracer {

/// The identity of a communicator, window or file, from its ancestry. All members derive the same.
struct Lineage {
  /// This many of each family have a definition to themselves, since those that live for the whole
  /// run are mostly made early.
  static constexpr std::uint64_t first_unshared = 64;
  static constexpr std::uint64_t ring_size = 256;

  /// A family is the children of one kind with the same members. `earlier` is how many of them were
  /// made before this one.
  Lineage child(std::uint64_t family, std::uint64_t earlier) const;
  bool is_shared() const { return definition != own; }

  std::uint64_t own = 0;         ///< An identity that no other has.
  std::uint64_t definition = 0;  ///< The identity of its definition, unless it needs a substitute.
};

/// Any thread may call it.
class ContextNumbers {
 public:
  /// `most_names` gives how many definitions may be made only to keep a file's name.
  ContextNumbers(formats::journal::DefinitionsWriter& definitions,
                 std::function<std::size_t()> most_names)
      : definitions_(definitions), most_names_(std::move(most_names)) {}

  /// Returns the number. The definition's identity is filled in here.
  std::uint32_t open(Lineage lineage, formats::journal::Communicator definition,
                     const std::string& file_name = "");
  /// Call it once the program has freed the communicator, window or file.
  void close(std::uint32_t number);
  /// For a communicator or a window only.
  void rename(std::uint32_t number, const std::string& name);

 private:
  struct RingSlot {
    std::uint32_t number = 0;
    bool is_open = false;
  };

  struct Name {
    std::string text;
    std::uint32_t changes = 0;
    bool is_given = false;   ///< The definition's current user has been given a name.
    bool is_reused = false;  ///< Others have had the definition before.
  };

  std::uint32_t define(std::uint64_t identity, formats::journal::Communicator definition,
                       const std::string& name);
  std::uint32_t number_with_name(Lineage lineage, formats::journal::Communicator substitute,
                                 const std::string& file_name);
  void write_name(std::uint32_t number, Name& name, const std::string& text);

  formats::journal::DefinitionsWriter& definitions_;
  const std::function<std::size_t()> most_names_;
  std::mutex mutex_;
  std::map<std::uint64_t, RingSlot> ring_slots_;
  /// The open ones that hold a slot of a ring, by number.
  std::map<std::uint32_t, RingSlot*> holders_;
  std::map<std::uint64_t, std::uint32_t> named_files_;  ///< Numbers by identity.
  std::map<std::uint32_t, Name> names_;
};

}  // namespace landfall::tracer
