#include "tests/cluster/simulator/code.hpp"

#include <utility>

#include "formats/otf2/names.hpp"
#include "model/call_role.hpp"

namespace landfall::cluster {
namespace {

OTF2_RegionRole role_of_call(const std::string& name) {
  using enum model::CallRole;
  const model::CallRole role = model::role_of(name);
  if (role == collective || role == communicator) {
    return OTF2_REGION_ROLE_COLL_OTHER;
  }
  const bool moves_a_message = role == send || role == receive || role == send_receive ||
                               role == post_send || role == post_receive;
  return moves_a_message ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_FUNCTION;
}

}  // namespace

Code::Code(std::string program, bool is_plain) : program_(std::move(program)), is_plain_(is_plain) {
  static_assert(formats::otf2::program_region == 0);
  regions_(is_plain ? std::string_view("main") : program_);
}

void Code::write(formats::otf2::write::DefinitionWriter& out) const {
  for (std::uint32_t id = 0; id < regions_.size(); ++id) {
    const std::string name(regions_[id]);
    if (name.starts_with("MPI_")) {
      out.write_region(id, name, role_of_call(name), OTF2_PARADIGM_MPI);
    } else {
      out.write_region(id, name, OTF2_REGION_ROLE_FUNCTION,
                       is_plain_                             ? OTF2_PARADIGM_COMPILER
                       : id == formats::otf2::program_region ? OTF2_PARADIGM_USER
                                                             : OTF2_PARADIGM_SAMPLING);
    }
  }
  namespace property = formats::otf2::site_property;
  for (std::uint32_t id = 0; id < contexts_.size(); ++id) {
    const auto& [caller, function, line] = contexts_[id];
    const auto write_property = [&](const char* name, OTF2_Type type, OTF2_AttributeValue value) {
      out.write(OTF2_GlobalDefWriter_WriteCallingContextProperty, id, name, type, value);
    };
    out.write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, id, program_ + ".c", line);
    out.write(OTF2_GlobalDefWriter_WriteCallingContext, id, function, id, caller);
    write_property(property::function, OTF2_TYPE_STRING,
                   out.string_value(std::string(regions_[function])));
    write_property(property::module, OTF2_TYPE_STRING, out.string_value(program_));
    write_property(property::offset, OTF2_TYPE_UINT64,
                   {.uint64 = std::uint64_t{function} << 16 | static_cast<unsigned>(line) << 4});
  }
}

}  // namespace landfall::cluster
