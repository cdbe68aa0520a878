// Checksums for the mapped parts of a journal. A kill can come between any two stores, so each
// checksum lies in the same 64-bit word as the value or the length that it guards.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

namespace landfall::formats::journal {

/// A store that a reader of the file sees only after all earlier ones, wherever a kill strikes.
inline void publish(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

/// A number that is stored multiplied by an odd factor. A flipped bit adds or subtracts a power of
/// two, after which the word is no longer a multiple of the factor.
template <std::uint64_t Factor>
struct Multiple {
  static_assert(Factor % 2 == 1);
  /// Higher bits of a value are dropped.
  static constexpr std::uint64_t largest = UINT64_MAX >> std::bit_width(Factor);

  static Multiple of(std::uint64_t value) { return {(value & largest) * Factor}; }

  std::uint64_t value() const { return word / Factor; }
  bool is_intact() const { return word % Factor == 0; }

  void add(std::uint64_t value) { word += of(value).word; }
  void publish(std::uint64_t value) { journal::publish(word, of(value).word); }
  /// For a word that another thread may publish.
  std::uint64_t load() { return std::atomic_ref(word).load(std::memory_order_acquire) / Factor; }

  std::uint64_t word = 0;
};

/// For a value that no other checksum covers. It holds 62 bits.
using CheckedWord = Multiple<3>;

/// The length and the checksum of some 32-bit words: their count in the low 16 bits, and their sum
/// above. As in the Internet checksum, only the sum's remainder by 65,535 is compared.
struct LengthAndChecksum {
  static constexpr std::uint64_t modulus = 0xffff;
  static constexpr std::size_t most_words = 0xffff;

  static LengthAndChecksum of(std::span<const std::uint32_t> words) {
    LengthAndChecksum checksum;
    for (const std::uint32_t word : words) {
      checksum.add(word);
    }
    return checksum;
  }

  void add(std::uint32_t word) { bits += (std::uint64_t{word} << 16) + 1; }
  /// Adds a 64-bit word, which counts as one. Its high 16 bits are folded into its low ones, and
  /// one is added so that a zero changes the sum too.
  void add_wide(std::uint64_t word) { bits += ((word + (word >> 48) + 1) << 16) + 1; }

  std::size_t count() const { return bits & most_words; }
  bool matches(LengthAndChecksum other) const {
    return count() == other.count() && (bits >> 16) % modulus == (other.bits >> 16) % modulus;
  }

  std::uint64_t bits = 0;
};

/// For a field of a record that is changed in place: whatever its value, it adds nothing to
/// the checksum. It holds 48 bits.
using ChangeableWord = Multiple<LengthAndChecksum::modulus>;

}  // namespace landfall::formats::journal
