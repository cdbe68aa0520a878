#include "report/findings/launcher_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace landfall::report {
namespace {

struct BindingOptions {
  std::string_view binder;
  std::string_view unbind;
  std::string_view give_cpus;  ///< A format for their number. Empty if there is no one option.
};

constexpr std::array<BindingOptions, 9> binding_options{{
    {"openmpi", "--bind-to none", "--map-by slot:PE={}"},
    {"hydra", "-bind-to none", "-bind-to core:{}"},
    {"intel", "I_MPI_PIN=0", "I_MPI_PIN_DOMAIN={}"},
    {"mvapich2", "MV2_ENABLE_AFFINITY=0", ""},
    {"mvapich", "MVP_ENABLE_AFFINITY=0", ""},
    {"srun", "srun --cpu-bind=none", "srun --cpus-per-task={}"},
    {"pals", "--cpu-bind none", "--depth {} --cpu-bind depth"},
    {"aprun", "aprun -cc none", "aprun -d {}"},
    {"flux", "flux run -o cpu-affinity=off", "flux run --cores-per-task={}"},
}};

/// A trace that does not name its launcher is taken to have used its library's own.
std::string_view launcher_of(const model::Run& run) {
  if (!run.launcher.empty() || run.library.empty()) {
    return run.launcher;
  }
  return run.library.starts_with("Open MPI") ? "openmpi" : "hydra";
}

/// The program that binds the ranks to CPUs. MVAPICH does so itself in MPI_Init, and Intel's build
/// of Hydra ignores Hydra's options.
std::string_view binder_of(const model::Run& run) {
  if (run.library.find("MVAPICH") != std::string::npos) {
    const bool is_2 = run.library.find("MVAPICH2") != std::string::npos;
    const auto set = run.settings.find(is_2 ? "MV2_ENABLE_AFFINITY" : "MVP_ENABLE_AFFINITY");
    if (set == run.settings.end() || set->second != "0") {
      return is_2 ? "mvapich2" : "mvapich";
    }
  }
  const std::string_view launcher = launcher_of(run);
  return launcher == "hydra" && run.library.starts_with("Intel") ? "intel" : launcher;
}

BindingOptions binding_options_for(const model::Run& run) {
  const auto* found = std::ranges::find(binding_options, binder_of(run), &BindingOptions::binder);
  return found != binding_options.end() ? *found : BindingOptions();
}

}  // namespace

std::string way_to_unbind(const model::Run& run) {
  const std::string_view option = binding_options_for(run).unbind;
  return option.empty() ? "by turning off the launcher's binding" : fmt::format("with {}", option);
}

std::string way_to_give_cpus(const model::Run& run, std::uint64_t cpus) {
  const std::string_view option = binding_options_for(run).give_cpus;
  return option.empty() ? "by a wider binding" : "with " + fmt::format(fmt::runtime(option), cpus);
}

std::string fit_settings_to_launcher(const model::Run& run, std::string advice) {
  constexpr std::string_view option = "--mca ";
  if (launcher_of(run) == "openmpi") {
    return advice;
  }
  for (std::size_t at = advice.find(option); at != std::string::npos;
       at = advice.find(option, at)) {
    if (const std::size_t space = advice.find(' ', at + option.size());
        space != std::string::npos) {
      advice[space] = '=';
    }
    advice.replace(at, option.size(), "OMPI_MCA_");
  }
  return advice;
}

}  // namespace landfall::report
