#include "query/remote/wire.hpp"

#include <unistd.h>
#include <zstd.h>

#include "query/remote/check.hpp"
#include "shards/packing.hpp"

namespace landfall::query::remote {
namespace {

/// The limit holds before and after compression. The largest picture that can be requested has a
/// quarter of this size.
constexpr std::size_t largest_message = std::size_t{1} << 30U;
using Length = std::uint32_t;

}  // namespace

std::string encode(const Message& message) {
  const shards::Bytes plain = shards::pack(message);
  if (plain.size() > largest_message) {
    throw std::runtime_error("the reply has over 1 GB; run this command where the trace lies");
  }
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) {
    throw std::bad_alloc();
  }
  return shards::pack(static_cast<Length>(size)).append(packed, 0, size);
}

std::optional<Message> take_message(std::string& received) try {
  if (received.size() < sizeof(Length)) {
    return std::nullopt;
  }
  const auto length = shards::unpack<Length>(received);
  const std::string_view packed = std::string_view(received).substr(sizeof length, length);
  // Text from a login script must not pass for the start of a long message.
  const auto magic = shards::pack<std::uint32_t>(ZSTD_MAGICNUMBER);
  if (length > largest_message || !magic.starts_with(packed.substr(0, magic.size()))) {
    throw Garbled();
  }
  if (packed.size() < length) {
    return std::nullopt;
  }
  const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > largest_message) {
    throw Garbled();
  }
  const auto plain = std::make_unique_for_overwrite<char[]>(size);
  if (ZSTD_decompress(plain.get(), size, packed.data(), packed.size()) != size) {
    throw Garbled();
  }
  received.erase(0, sizeof length + length);
  return shards::unpack<Message>({plain.get(), size});
} catch (const shards::OutOfStep&) {
  throw Garbled();
}

std::string pack_request(const Request& request) {
  return shards::pack(request);
}
Request unpack_request(std::string_view bytes) {
  return shards::unpack<Request>(bytes);
}
std::string pack_reply(const Reply& reply) {
  return shards::pack(reply);
}

Reply unpack_reply(const Request& request, std::string_view bytes) try {
  auto reply = shards::unpack<Reply>(bytes);
  check_reply(request, reply);
  return reply;
} catch (const shards::OutOfStep&) {
  throw Garbled();
}

void Sender::send(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return;
    }
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

bool receive(int descriptor, std::string& received) {
  std::array<char, 1U << 16U> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  received.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return count > 0 || (count < 0 && errno == EINTR);
}

}  // namespace landfall::query::remote
