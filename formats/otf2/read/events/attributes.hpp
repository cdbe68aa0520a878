// The attributes of one event that mean something to Landfall.
#pragma once

#include <array>
#include <cstdint>

#include "formats/otf2/read/definitions/ref_catalog.hpp"

namespace landfall::formats::otf2 {

class Attributes {
 public:
  /// Empties `list`.
  [[gnu::always_inline]] Attributes(OTF2_AttributeList* list, const RefCatalog& catalog) {
    for (std::uint32_t left = OTF2_AttributeList_GetNumberOfElements(list); left > 0; --left) {
      OTF2_AttributeRef ref = 0;
      OTF2_Type type = OTF2_TYPE_NONE;
      OTF2_AttributeValue value{};
      OTF2_AttributeList_PopAttribute(list, &ref, &type, &value);
      if (const std::optional<Attribute> meaning = catalog.attributes[ref]) {
        present_ |= 1U << index(*meaning);
        values_[index(*meaning)] = widened(type, value);
      } else if (type == OTF2_TYPE_SOURCE_CODE_LOCATION) {
        source_line_ = value.sourceCodeLocationRef;
      }
    }
  }

  bool has(Attribute name) const { return ((present_ >> index(name)) & 1U) != 0; }

  std::uint64_t get(Attribute name, std::uint64_t otherwise = 0) const {
    return has(name) ? values_[index(name)] : otherwise;
  }

  /// A reference, rank or tag: all ones when absent, which is OTF2's "undefined" and our "any".
  std::uint32_t get32(Attribute name) const {
    return static_cast<std::uint32_t>(get(name, OTF2_UNDEFINED_UINT32));
  }

  /// From another tool's attribute of that type, whatever its name. May be undefined.
  OTF2_SourceCodeLocationRef source_line() const { return source_line_; }

 private:
  static constexpr std::size_t index(Attribute name) { return static_cast<std::size_t>(name); }

  static std::uint64_t widened(OTF2_Type type, OTF2_AttributeValue value) {
    if (type == OTF2_TYPE_UINT64) {
      return value.uint64;
    }
    return type == OTF2_TYPE_UINT8 ? value.uint8 : value.uint32;
  }

  OTF2_SourceCodeLocationRef source_line_ = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
  std::uint32_t present_ = 0;  ///< A bit for each Attribute.
  /// Left unset, and read only where present: most events have no attribute at all.
  std::array<std::uint64_t, 32> values_;
};

}  // namespace landfall::formats::otf2
