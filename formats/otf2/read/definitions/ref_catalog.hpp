// What the references in event records stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/otf2/names.hpp"
#include "formats/otf2/read/definitions/generators.hpp"
#include "formats/otf2/read/definitions/global_definitions.hpp"
#include "model/file_calls.hpp"
#include "model/path_interner.hpp"
#include "shards/exchange.hpp"

namespace landfall::formats::otf2 {

/// OTF2 has one record for all four, so only the function around it tells them apart.
enum class EpochEdge : std::uint8_t {
  none,
  opens_exposure,
  opens_access,
  closes_exposure,
  closes_access,
};

struct KnownRegion {
  model::RegionId id;  ///< Invalid for a reference that is not defined.
  model::CallRole role = model::CallRole::not_mpi;
  bool frees_request = false;
  bool is_ignored = false;  ///< Landfall's program_region, which is there for other tools.
  EpochEdge epoch_edge = EpochEdge::none;
  model::RangeSource source = model::RangeSource::none;
  std::optional<model::FileOperation> file_operation;  ///< Of a function of POSIX or stdio.
};

struct KnownContext {
  OTF2_RegionRef region = OTF2_UNDEFINED_REGION;
  OTF2_CallingContextRef parent = OTF2_UNDEFINED_CALLING_CONTEXT;
  model::PathId path;  ///< Up to and including this context.
};

struct RefCatalog {
  RefMap<KnownRegion> regions;
  /// Stands for the call around a send, receive or collective that was recorded without one.
  KnownRegion unnamed_call;
  bool has_mpi_calls = false;
  bool marks_in_place = false;  ///< The archive has attribute::in_place wherever it applies.
  RefMap<KnownContext> contexts;
  RefMap<model::PathId> source_lines;
  RefMap<model::FileId> files;  ///< By the handles of POSIX and stdio.
  RefMap<SampleInterval> sample_intervals;
  std::size_t defined_paths = 0;
  RefMap<std::optional<Attribute>> attributes;
  RefMap<std::optional<Parameter>> parameters;
  OTF2_MetricRef cpu_metric = OTF2_UNDEFINED_METRIC;
  std::vector<std::string> warnings;  ///< On code that could not be named.
};

/// Adds the regions and files to `definitions`, and the calling contexts to `paths`. Collective.
RefCatalog make_catalog(const GlobalDefinitions& all, model::Definitions& definitions,
                        model::PathInterner& paths, const shards::Exchange& exchange);

}  // namespace landfall::formats::otf2
