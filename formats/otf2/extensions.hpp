// The definitions of Landfall's own attributes and parameters. The writer defines them in this
// order, and the reader finds them by name. names.hpp says what they mean.
#pragma once

#include <otf2/otf2.h>

#include "formats/otf2/names.hpp"

namespace landfall::formats::otf2 {

struct AttributeDefinition {
  Attribute id;
  const char* name;
  OTF2_Type type;
  const char* description;
};

inline constexpr AttributeDefinition attribute_definitions[] = {
    {Attribute::site, attribute::site, OTF2_TYPE_CALLING_CONTEXT, "Where the call was made"},
    {Attribute::polls, attribute::polls, OTF2_TYPE_UINT64, "Empty polls folded into this call"},
    {Attribute::poll_time, attribute::poll_time, OTF2_TYPE_UINT64, "The folded polls' own ns"},
    {Attribute::unfinished, attribute::unfinished, OTF2_TYPE_UINT8, "The call never returned"},
    {Attribute::send_mode, attribute::send_mode, OTF2_TYPE_UINT8,
     "1 buffered, 2 synchronous, 3 ready"},
    {Attribute::completed_before, attribute::completed_before, OTF2_TYPE_UINT64,
     "The request completed this many ns before the record"},
    {Attribute::completed_window, attribute::completed_window, OTF2_TYPE_UINT64,
     "It may have completed up to this many ns earlier still"},
    {Attribute::freed, attribute::freed, OTF2_TYPE_UINT8, "The request was freed while active"},
    {Attribute::awaited, attribute::awaited, OTF2_TYPE_UINT8, "The unfinished call waits for it"},
    {Attribute::operation, attribute::operation, OTF2_TYPE_UINT8, "The collective operation"},
    {Attribute::communicator, attribute::communicator, OTF2_TYPE_COMM, "The communicator"},
    {Attribute::peer, attribute::peer, OTF2_TYPE_INT32, "The peer or root; -1 for any or none"},
    {Attribute::tag, attribute::tag, OTF2_TYPE_INT32, "The tag; -1 for any"},
    {Attribute::request, attribute::request, OTF2_TYPE_UINT64, "The request"},
    {Attribute::count, attribute::count, OTF2_TYPE_UINT64, "How many this record stands for"},
    {Attribute::posted_before, attribute::posted_before, OTF2_TYPE_UINT64,
     "They have their place this many ns before the record"},
    {Attribute::truncated, attribute::truncated, OTF2_TYPE_UINT8, "Their messages were too long"},
    {Attribute::activity, attribute::activity, OTF2_TYPE_UINT8,
     "1 in the kernel, 2 asleep, 3 without a CPU, 4 in the tracer"},
    {Attribute::taken_before, attribute::taken_before, OTF2_TYPE_UINT64,
     "The sample was taken this many ns before the record"},
    {Attribute::window, attribute::window, OTF2_TYPE_RMA_WIN, "The window"},
    {Attribute::file, attribute::file, OTF2_TYPE_IO_HANDLE, "The file"},
    {Attribute::bytes_sent, attribute::bytes_sent, OTF2_TYPE_UINT64, "Bytes sent"},
    {Attribute::bytes_received, attribute::bytes_received, OTF2_TYPE_UINT64, "Bytes received"},
    {Attribute::in_place, attribute::in_place, OTF2_TYPE_UINT8, "The collective is in place"},
    {Attribute::local, attribute::local, OTF2_TYPE_UINT8, "Not yet complete at its target"},
    {Attribute::file_offset, attribute::file_offset, OTF2_TYPE_UINT64, "The offset in bytes"},
    {Attribute::scattered, attribute::scattered, OTF2_TYPE_UINT8, "The datatype is not contiguous"},
    {Attribute::any_source, attribute::any_source, OTF2_TYPE_UINT8, "It receives from any source"},
    {Attribute::dropped, attribute::dropped, OTF2_TYPE_UINT8, "Dropped at the size limit"},
    {Attribute::region, attribute::region, OTF2_TYPE_REGION, "The function that was called"},
    {Attribute::total_time, attribute::total_time, OTF2_TYPE_UINT64, "The ns of all those calls"},
    {Attribute::no_check, attribute::no_check, OTF2_TYPE_UINT8, "The lock has MPI_MODE_NOCHECK"},
};

struct ParameterDefinition {
  Parameter id;
  const char* name;
  OTF2_ParameterType type;
};

inline constexpr ParameterDefinition parameter_definitions[] = {
    {Parameter::request_posted, parameter::request_posted, OTF2_PARAMETER_TYPE_STRING},
    {Parameter::request_reported, parameter::request_reported, OTF2_PARAMETER_TYPE_STRING},
    {Parameter::skipped, parameter::skipped, OTF2_PARAMETER_TYPE_STRING},
    {Parameter::sample, parameter::sample, OTF2_PARAMETER_TYPE_UINT64},
    {Parameter::collective, parameter::collective, OTF2_PARAMETER_TYPE_STRING},
    {Parameter::neighbour, parameter::neighbour, OTF2_PARAMETER_TYPE_STRING},
    {Parameter::total, parameter::total, OTF2_PARAMETER_TYPE_STRING},
};

}  // namespace landfall::formats::otf2
