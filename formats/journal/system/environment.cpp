#include "formats/journal/system/environment.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <fstream>

namespace landfall::formats::journal {
namespace {

std::optional<std::uint32_t> number_between(std::string_view text, std::uint32_t least,
                                            std::uint32_t most) {
  std::uint32_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || rest != text.end() || number < least || number > most) {
    return std::nullopt;
  }
  return number;
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

bool is_traced_by_site() {
  return variable(output_variable).empty() && !variable(site_output_variable).empty();
}

std::filesystem::path output_folder() {
  std::string folder = variable(is_traced_by_site() ? site_output_variable : output_variable);
  if (folder.empty()) {
    const std::string job = variable("SLURM_JOB_ID");
    folder = job.empty() ? "landfall-trace" : "landfall-trace-" + job;
  }
  std::error_code ignored;
  return std::filesystem::absolute(folder, ignored);
}

std::filesystem::file_time_type change_stamp(const std::filesystem::path& output) {
  std::error_code ignored;
  return std::filesystem::last_write_time(output, ignored);
}

void renew_change_stamp(const std::filesystem::path& output) {
  std::error_code ignored;
  std::filesystem::create_directories(output, ignored);
  std::filesystem::last_write_time(output, std::chrono::file_clock::now(), ignored);
}

const char* rank_variable() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID",
                           "MV2_COMM_WORLD_RANK", "PALS_RANKID", "ALPS_APP_PE"}) {
    if (std::getenv(name) != nullptr) {
      return name;
    }
  }
  // A batch script has Slurm's rank too, but is in no step.
  return variable("SLURM_PROCID").empty() || variable("SLURM_STEP_ID").empty() ? nullptr
                                                                               : "SLURM_PROCID";
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double bytes = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  std::string unit(rest, text.data() + text.size());
  std::erase(unit, ' ');
  std::transform(unit.begin(), unit.end(), unit.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  if (const std::size_t power = std::string_view("kmgt").find(unit[0]);
      power != std::string_view::npos) {
    bytes *= static_cast<double>(std::uint64_t{1024} << (10 * power));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  if (error != std::errc() || (!unit.empty() && unit != "b") || !(bytes >= 1 && bytes < 1e19)) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::uint32_t> parse_disk_share(std::string_view text) {
  text.remove_suffix(text.ends_with('%') ? 1 : 0);
  return number_between(text, 1, whole_disk);
}

std::optional<std::uint32_t> parse_sample_rate(std::string_view text) {
  return number_between(text, 0, highest_sample_rate);
}

}  // namespace landfall::formats::journal
