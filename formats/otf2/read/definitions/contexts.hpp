// Turns calling contexts and source code locations into sites and call paths.
#pragma once

#include "formats/otf2/read/definitions/ref_catalog.hpp"

namespace landfall::formats::otf2 {

/// Fills `contexts` and `source_lines`. Parents may come in any order. A path whose parent is not
/// defined, or leads round in a circle, is cut there. Code without source lines gets what
/// debug files say of it now. Collective.
void add_contexts(const GlobalDefinitions& all, RefCatalog& catalog,
                  const model::Definitions& definitions, model::PathInterner& paths,
                  const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
