// Bounds how much of an index is resident. The kernel would keep every page that was ever read, and
// login nodes end processes by their resident size.
#pragma once

#include <thread>

#include "index/data_file.hpp"

namespace landfall::index {

/// While it lives, a thread gives the pages of `files` back whenever they grow too many. They
/// stay in the page cache, and come back on their next use.
std::jthread limit_resident_pages(std::span<const std::unique_ptr<DataFile>> files);

}  // namespace landfall::index
