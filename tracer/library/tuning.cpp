#include "tracer/library/tuning.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <sstream>

#include "formats/otf2/names.hpp"
#include "tracer/library/open_mpi.hpp"

namespace landfall::tracer {
namespace {

namespace property = formats::otf2::rank_property;

constexpr std::array tuning_variables{"MPICH_", "MPIR_CVAR_", "MV2_", "MVP_", "I_MPI_", "UCX_"};

/// The MCA frameworks that move or place data. The launcher's (ess, pmix, orte, ...) are not here.
constexpr std::array tuning_frameworks{
    "accelerator", "allocator", "bml",    "btl",      "coll", "fbtl",    "fcoll", "fs",
    "hwloc",       "io",        "mpi",    "mpool",    "mtl",  "op",      "opal",  "osc",
    "part",        "pml",       "rcache", "sharedfp", "smsc", "threads", "topo",  "vprotocol"};

/// A name with one of these words in it holds a secret, an address or a launcher's bookkeeping.
constexpr std::array private_words{"addr",    "address",  "auth",     "bootstrap", "cookie", "dir",
                                   "host",    "hostname", "hosts",    "hydra",     "info",   "key",
                                   "license", "passwd",   "password", "path",      "rank",   "root",
                                   "secret",  "token",    "uri",      "user",      "uuid"};

bool is_private(std::string name, const std::string& value) {
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  std::istringstream words(name);
  for (std::string word; std::getline(words, word, '_');) {
    if (std::find(private_words.begin(), private_words.end(), word) != private_words.end()) {
      return true;
    }
  }
  return value.find("://") != std::string::npos || name.starts_with("mv2_comm_world_");
}

void add_setting(Properties& properties, const std::string& name, const std::string& value) {
  if (!is_private(name, value)) {
    properties[property::setting + name] = value;
  }
}

void add_variables(Properties& properties) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::size_t equals = text.find('=');
    if (std::any_of(tuning_variables.begin(), tuning_variables.end(),
                    [&](const char* prefix) { return text.starts_with(prefix); })) {
      add_setting(properties, text.substr(0, equals), text.substr(equals + 1));
    }
  }
}

void add_changed_parameters(Properties& properties) {
  for (const auto& [name, value] : open_mpi::changed_parameters()) {
    const std::string framework = name.substr(0, name.find('_'));
    // The launcher sets this one in every job, mostly to its default.
    if (name == "mpi_oversubscribe" && value == "false") {
      continue;
    }
    if (std::find(tuning_frameworks.begin(), tuning_frameworks.end(), framework) !=
        tuning_frameworks.end()) {
      add_setting(properties, name, value);
    }
  }
}

/// Open MPI drops the parameters of each component that it did not select.
void add_parameters_in_force(Properties& properties) {
  const std::string in_force = property::in_force;
  const auto add = [&](const std::string& name) {
    const std::optional<std::string> value = open_mpi::parameter(name);
    if (value) {
      properties[in_force + name] = *value;
    }
    return value.has_value();
  };
  for (const std::string pml : {"cm", "ucx", "ob1"}) {
    if (open_mpi::parameter("pml_" + pml + "_priority")) {
      properties[in_force + "pml"] = pml;
    }
  }
  std::string transports;
  for (const std::string btl : {"self", "vader", "sm", "smcuda", "tcp", "openib", "ofi", "uct",
                                "usnic", "ugni", "portals4"}) {
    if (add("btl_" + btl + "_eager_limit")) {
      transports.append(transports.empty() ? "" : ",").append(btl);
      for (const char* name : {"_max_send_size", "_progress_thread", "_single_copy_mechanism"}) {
        add("btl_" + btl + name);
      }
    }
  }
  properties[in_force + "btl"] = transports;
  // `tuned`, and the components that can override it for a blocking collective.
  for (const std::string coll :
       {"tuned", "acoll", "adapt", "fca", "han", "hcoll", "portals4", "sm", "ucc", "xhc"}) {
    if (add("coll_" + coll + "_priority")) {
      add("coll_" + coll + "_enable");
    }
  }
  if (const std::optional<bool> yields = open_mpi::yields_when_idle()) {
    properties[in_force + "mpi_yield_when_idle"] = std::to_string(int{*yields});
  }
}

}  // namespace

Properties describe_tuning() {
  Properties properties{{property::library, library_name()}};
  add_variables(properties);
  if (is_open_mpi) {
    add_changed_parameters(properties);
    add_parameters_in_force(properties);
  }
  return properties;
}

}  // namespace landfall::tracer
