// Forged indexes and replies, for the fuzzers and for the seeded tests of the same readers.
//
// An input does not hold the forgery, which would be large and tied to one build. Its first bytes
// choose a genuine index or reply, and each further eight are one edit of that.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace landfall::fuzz {

// Both return whether the forgery got past its reader's checks, and was used. What is wrong with a
// forgery may be thrown at any time and is caught here, unless it is a lack of memory.

/// Edits the files of an index, mends their checksums, and puts requests to it.
bool try_forged_index(std::string_view input);
/// Edits a packed reply or its message, and does with it what a client does.
bool try_forged_reply(std::string_view input);

/// With one to four edits.
std::string seeded_input(std::uint32_t seed);

}  // namespace landfall::fuzz
