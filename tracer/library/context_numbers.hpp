// Numbers a rank's communicators, windows and files, and defines them in the journal. A program
// that makes and frees them in a loop uses a bounded set of definitions over and over.
//
// Members must agree on a definition without a message, so it follows from how many such were made
// before: after the first few, they take turns in a ring. MPI's order of matching then carries on
// from one to the next in the same place. If that place's last one is still open, the new one gets
// a substitute definition. Members that free at different moments can differ on that, which
// conversion sees and repairs: see Catalog::Communicator::is_disputed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "formats/journal/definitions.hpp"

namespace landfall::tracer {

/// Where one comes from. All its members derive the same.
struct Lineage {
  /// So many of each family have a definition to themselves: those that live for the whole run
  /// are mostly made early.
  static constexpr std::uint64_t first_unshared = 64;
  static constexpr std::uint64_t ring_size = 256;

  /// A family is the children of one kind with the same members. `earlier` of them came before.
  Lineage child(std::uint64_t family, std::uint64_t earlier) const;
  bool is_shared() const { return place != own; }

  std::uint64_t own = 0;    ///< An identity that no other has.
  std::uint64_t place = 0;  ///< The identity of its definition, unless it needs a substitute.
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
  /// Once the program has freed it.
  void close(std::uint32_t number);
  /// Not for a file.
  void rename(std::uint32_t number, const std::string& name);

 private:
  struct Place {
    std::uint32_t number = 0;
    bool is_open = false;
  };

  struct Name {
    std::string text;
    std::uint32_t changes = 0;
    bool is_given = false;   ///< To the one that has the definition now.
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
  std::map<std::uint64_t, Place> places_;
  std::map<std::uint32_t, Place*> holders_;  ///< The open ones that have their place, by number.
  std::map<std::uint64_t, std::uint32_t> named_files_;  ///< Numbers by identity.
  std::map<std::uint32_t, Name> names_;
};

}  // namespace landfall::tracer
