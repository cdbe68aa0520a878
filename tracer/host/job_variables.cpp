#include "tracer/host/job_variables.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "formats/journal/system/environment.hpp"
#include "formats/otf2/names.hpp"

namespace landfall::tracer {
namespace {

constexpr std::array openmp_variables{
    "OMP_NUM_THREADS", "OMP_THREAD_LIMIT",  "OMP_DYNAMIC",    "OMP_MAX_ACTIVE_LEVELS",
    "OMP_NESTED",      "OMP_SCHEDULE",      "OMP_PROC_BIND",  "OMP_PLACES",
    "OMP_WAIT_POLICY", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT", "KMP_AFFINITY",
    "KMP_HW_SUBSET",   "KMP_BLOCKTIME",     "KMP_LIBRARY"};

constexpr std::array blas_variables{
    "OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DOMAIN_NUM_THREADS",
    "MKL_DYNAMIC",          "BLIS_NUM_THREADS", "BLIS_JC_NT",      "BLIS_PC_NT",
    "BLIS_IC_NT",           "BLIS_JR_NT",       "BLIS_IR_NT"};

/// The variable's value on one line, cut to a length that still holds a large host's OMP_PLACES.
std::string one_line_variable(const char* name) {
  constexpr std::size_t longest = 2048;
  std::string value = formats::journal::variable(name);
  std::ranges::replace(value, '\n', ' ');
  return value.size() > longest ? value.substr(0, longest) + "..." : value;
}

/// LSF and Grid Engine give all tasks of an array one id. Outside an array, the index is 0 or
/// "undefined".
std::string array_index(const char* name, const char* before, const char* after) {
  const std::string index = one_line_variable(name);
  return std::atol(index.c_str()) > 0 ? before + index + after : "";
}

/// The job's id, in the form that the batch system's own commands accept.
std::string batch_job_id() {
  // Within a batch job of Flux, FLUX_JOB_ID has a meaning only to that job's own instance.
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "FLUX_ENCLOSING_ID", "COBALT_JOBID",
                           "OAR_JOB_ID", "PJM_JOBID"}) {
    if (std::string id = one_line_variable(name); !id.empty()) {
      return id;
    }
  }
  if (const std::string id = one_line_variable("LSB_JOBID"); !id.empty()) {
    return id + array_index("LSB_JOBINDEX", "[", "]");
  }
  // JOB_ID is a common name, so it is trusted only under Grid Engine.
  if (const std::string id = one_line_variable("JOB_ID");
      !id.empty() && !one_line_variable("SGE_ROOT").empty()) {
    return id + array_index("SGE_TASK_ID", ".", "");
  }
  return one_line_variable("FLUX_JOB_ID");
}

}  // namespace

Properties describe_job_variables() {
  std::string lines;
  const auto add = [&lines](const char* name) {
    if (const std::string value = one_line_variable(name); !value.empty()) {
      lines += std::string(name) + '=' + value + '\n';
    }
  };
  std::ranges::for_each(openmp_variables, add);
  std::ranges::for_each(blas_variables, add);
  Properties properties{{formats::otf2::rank_property::thread_variables, lines}};
  if (std::string id = batch_job_id(); !id.empty()) {
    properties[formats::otf2::rank_property::job_id] = std::move(id);
  }
  return properties;
}

}  // namespace landfall::tracer
