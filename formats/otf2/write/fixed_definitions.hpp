#pragma once

#include "formats/otf2/write/definition_writer.hpp"

namespace landfall::formats::otf2::write {

/// Defines all of fixed_ids.hpp. No string may have been written yet.
void write_fixed_definitions(DefinitionWriter& out);

}  // namespace landfall::formats::otf2::write
