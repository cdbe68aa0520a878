// What the references in event records stand for.
#pragma once

#include <cstdint>

#include "formats/otf2/read/global_definitions.hpp"
#include "model/definitions.hpp"

namespace landfall::formats::otf2 {

/// The attributes of names.hpp.
enum class Attribute : std::uint8_t {
  unknown,
  site,
  polls,
  poll_time,
  unfinished,
  send_mode,
  completed_before,
  completed_window,
  freed,
  awaited,
  operation,
  communicator,
  peer,
  tag,
  request,
  count,
  posted_before,
  source_line,  ///< Another tool's, of any name, with a source code location as its value.
};

enum class Parameter : std::uint8_t { unknown, request_posted, request_reported, skipped };

struct KnownRegion {
  model::RegionId id;  ///< Invalid for a reference that is not defined.
  model::CallRole role = model::CallRole::not_mpi;
  bool frees_request = false;
};

struct KnownContext {
  OTF2_RegionRef region = OTF2_UNDEFINED_REGION;
  OTF2_CallingContextRef parent = OTF2_UNDEFINED_CALLING_CONTEXT;
  model::SiteId site;
};

struct Catalog {
  RefMap<KnownRegion> regions;
  /// Stands for the call around a send, receive or collective that was recorded without one.
  KnownRegion unnamed_call;
  bool has_mpi_calls = false;
  RefMap<KnownContext> contexts;
  RefMap<model::SiteId> source_lines;
  RefMap<Attribute> attributes;
  RefMap<Parameter> parameters;
  OTF2_MetricRef cpu_metric = OTF2_UNDEFINED_METRIC;
};

/// Adds the regions and the call sites to `definitions`.
Catalog make_catalog(const GlobalDefinitions& all, model::Definitions& definitions);

}  // namespace landfall::formats::otf2
