// `landfall recover`: turns the journals of a killed job into OTF2.
#pragma once

#include <filesystem>

namespace landfall::cli {

struct RecoverOptions {
  std::filesystem::path folder;
};

int recover(const RecoverOptions& options);

}  // namespace landfall::cli
