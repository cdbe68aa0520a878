#include "formats/journal/job/conversion_claim.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>

#include "formats/journal/system/environment.hpp"
#include "formats/journal/system/scratch_folder.hpp"

namespace landfall::formats::journal {
namespace {

namespace fs = std::filesystem;

constexpr const char* claims_name = "converting";
constexpr const char* holder_name = "holder";
/// Twice as long as NFS may keep a file's old time.
constexpr std::chrono::minutes renewal_timeout{2};

/// Describes the claim's holder. Empty if it is dead.
std::optional<std::string> living_holder(const fs::path& claim) {
  std::error_code error;
  const fs::file_time_type renewed = fs::last_write_time(claim / holder_name, error);
  if (error == std::errc::no_such_file_or_directory) {
    return std::nullopt;
  }
  const bool has_expired = !error && renewed < fs::file_time_type::clock::now() - renewal_timeout;
  try {
    const File file = File::open(claim / holder_name);
    const Definitions holder = parse_definitions(file.read_all(), file.path());
    const Liveness liveness =
        check_process(file, holder.identity.host, holder.author, sharing_of(file)).liveness;
    if (liveness == Liveness::ended || (liveness == Liveness::undetermined && has_expired)) {
      return std::nullopt;
    }
    return "process " + std::to_string(holder.author.value_or(Author()).process) + " on " +
           holder.identity.host;
  } catch (const Error&) {
    return has_expired || error ? std::nullopt : std::optional<std::string>("another process");
  }
}

}  // namespace

ConversionClaim::ConversionClaim(JobFolder job, Displace displace) : job_(std::move(job)) {
  try {
    // Each failure means that another process was quicker, and the next try should find its claim.
    constexpr int tries = 100;
    for (int attempt = 0; attempt < tries && !is_held(); ++attempt) {
      if (job_.is_retired() || !revoke_other_claims(displace)) {
        return;
      }
      make();
    }
    check();
  } catch (const Error&) {
    // Whoever retired the journals goes on to remove their folder.
    if (!job_.is_retired()) {
      throw;
    }
  }
}

ConversionClaim::~ConversionClaim() {
  holder_.reset();
  if (std::error_code ignored; !folder_.empty()) {
    fs::remove_all(job_.path() / folder_, ignored);
    rmdir((job_.path() / claims_name).c_str());
    job_.remove_if_empty();
  }
}

bool ConversionClaim::revoke_other_claims(Displace displace) {
  const fs::path claims = job_.path() / claims_name;
  std::error_code error;
  fs::directory_iterator claim(claims, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error(claims, error.value());
  }
  for (; claim != fs::directory_iterator(); claim.increment(error)) {
    if (displace == Displace::dead_holders) {
      if (const std::optional<std::string> holder = living_holder(claim->path())) {
        other_holder_ = *holder;
        return false;
      }
    }
    const fs::path revoked =
        job_.path() / (ScratchFolder::prefix + ("ended-" + claim->path().filename().string()));
    if (std::rename(claim->path().c_str(), revoked.c_str()) != 0 && errno != ENOENT) {
      throw Error(claim->path(), errno);
    }
    fs::remove_all(revoked, error);
  }
  return true;
}

void ConversionClaim::make() {
  const ScratchFolder scratch(job_.path());
  // A random name, so that a displaced holder never mistakes its successor's folder for its own.
  folder_ = claims_name / scratch.path().filename();
  std::error_code error;
  if (fs::create_directories(scratch.path() / folder_, error); error) {
    throw Error(job_.path(), error.value());
  }
  holder_.emplace(scratch.path() / folder_ / holder_name, Identity{0, 1, host_name()});
  fs::rename(scratch.path() / claims_name, job_.path() / claims_name, error);
  if (error && !is_held()) {
    holder_.reset();
    if (error != std::errc::directory_not_empty && error != std::errc::file_exists) {
      throw Error(job_.path() / claims_name, error.value());
    }
  }
}

fs::path ConversionClaim::holder_file() const {
  return job_.path() / folder_ / holder_name;
}

bool ConversionClaim::is_held() const {
  // Opening makes NFS ask its server, where `access` may be answered from its cache.
  return holder_ && std::ifstream(holder_file()).is_open();
}

void ConversionClaim::check() const {
  if (!is_held()) {
    throw Error(job_.path(), "another process has taken over the conversion of these journals");
  }
}

void ConversionClaim::renew() const {
  utimensat(AT_FDCWD, holder_file().c_str(), nullptr, 0);
}

}  // namespace landfall::formats::journal
