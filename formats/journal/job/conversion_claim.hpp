// The right to convert a job's journals and then remove them, which one process has at a time.
//
// A claim is a folder within JOB/converting/. The whole of converting/ is renamed into place with
// the claim in it. That fails if another claim is there, on every file system and without locks. A
// claim is revoked by moving its folder, so a holder that was wrongly thought dead finds out before
// it publishes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/journal/job/job_folder.hpp"
#include "formats/journal/write/definitions_writer.hpp"

namespace landfall::formats::journal {

class ConversionClaim {
 public:
  /// Which holders lose their claim to a new one.
  enum class Displace { dead_holders, anyone };

  /// Does not wait: see is_held. Throws Error if the job's folder cannot be written.
  ConversionClaim(JobFolder job, Displace displace);
  ConversionClaim(const ConversionClaim&) = delete;
  ConversionClaim& operator=(const ConversionClaim&) = delete;
  /// Removes its folder, and the job's if that is all that was left of it.
  ~ConversionClaim();

  bool is_held() const;
  /// Throws Error unless it is held.
  void check() const;
  /// The holder that kept this claim from being made, such as "process 7 on n01".
  const std::string& other_holder() const { return other_holder_; }
  /// A folder for the holder's own use, relative to the job's.
  const std::filesystem::path& folder() const { return folder_; }
  /// Shows that the holder lives, to hosts that see neither its process nor its lock. They take it
  /// for dead after two minutes without this.
  void renew() const;

 private:
  /// Returns false if a holder remains.
  bool revoke_other_claims(Displace displace);
  void make();
  std::filesystem::path holder_file() const;

  JobFolder job_;
  std::filesystem::path folder_;
  std::optional<DefinitionsWriter> holder_;  ///< Names this process, as a rank's file does.
  std::string other_holder_;
};

}  // namespace landfall::formats::journal
