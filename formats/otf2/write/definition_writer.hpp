// Writes global definitions, and each string just before its first use.
#pragma once

#include <otf2/OTF2_GlobalDefWriter.h>

#include <string>
#include <type_traits>
#include <unordered_map>

#include "formats/otf2/write/archive_writer.hpp"

namespace landfall::formats::otf2::write {

class DefinitionWriter {
 public:
  explicit DefinitionWriter(ArchiveWriter& archive)
      : archive_(archive),
        writer_(archive.checked(OTF2_Archive_GetGlobalDefWriter(archive.get()))) {}

  /// `record` is one of the OTF2_GlobalDefWriter functions. A field that is text is replaced by its
  /// string's id.
  template <class... Parameters, class... Fields>
  void write(OTF2_ErrorCode (*record)(OTF2_GlobalDefWriter*, Parameters...),
             const Fields&... fields) {
    archive_.check(record(writer_, as<Parameters>(fields)...));
  }

  void write_region(std::uint32_t id, const std::string& name, OTF2_RegionRole role,
                    OTF2_Paradigm paradigm, const std::string& description = {}) {
    write(OTF2_GlobalDefWriter_WriteRegion, id, name, name, description, role, paradigm,
          OTF2_REGION_FLAG_NONE, paradigm == OTF2_PARADIGM_MPI ? "MPI" : "", 0, 0);
  }

  OTF2_StringRef string(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) {
      archive_.check(OTF2_GlobalDefWriter_WriteString(writer_, entry->second, text.c_str()));
    }
    return entry->second;
  }

  OTF2_AttributeValue string_value(const std::string& text) { return {.stringRef = string(text)}; }

 private:
  template <class Parameter, class Field>
  Parameter as(const Field& field) {
    if constexpr (std::is_convertible_v<Field, std::string>) {
      return string(field);
    } else {
      return static_cast<Parameter>(field);
    }
  }

  ArchiveWriter& archive_;
  OTF2_GlobalDefWriter* writer_;  ///< Owned by the archive.
  std::unordered_map<std::string, OTF2_StringRef> strings_;
};

}  // namespace landfall::formats::otf2::write
