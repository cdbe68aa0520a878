// What travels between a client and `landfall serve`: one line of greeting from the server, and
// then messages in both directions.
#pragma once

#include <mutex>
#include <optional>

#include "query/requests.hpp"
#include "query/source.hpp"

namespace landfall::query::remote {

/// The build's identity and a line end follow.
inline constexpr std::string_view greeting = "Landfall serves ";

struct Message {
  enum class Kind : std::uint8_t {
    open,      ///< A Source, which `session` stands for from now on.
    close,     ///< The session.
    ask,       ///< A Request to the session.
    cancel,    ///< That question. It then gets no reply.
    progress,  ///< A ProgressStep.
    reply,
    failure,    ///< A Failure.
    heartbeat,  ///< The server is still there.
  };

  Kind kind = Kind::heartbeat;
  std::uint64_t session = 0;
  std::uint64_t question = 0;
  std::string body;
};

struct ProgressStep {
  std::string stage;
  double fraction = 0;
};

struct Failure {
  std::string cause;
  bool is_of_usage = false;
};

/// What was received is no message, or not the one that was expected.
struct Garbled : std::runtime_error {
  Garbled() : std::runtime_error("its replies are garbled") {}
};

/// Its length, and then the message compressed, with a checksum.
std::string encode(const Message& message);

/// Takes the first message off the front of `received`, if all of it is there. Throws Garbled.
std::optional<Message> take_message(std::string& received);

// These are not inline, since packing the variants takes long to compile.
std::string pack_request(const Request& request);
Request unpack_request(std::string_view bytes);
std::string pack_reply(const Reply& reply);
/// The reply to `request`, which is safe to show and to print. Throws Garbled.
Reply unpack_reply(const Request& request, std::string_view bytes);

/// Threads may share it.
class Sender {
 public:
  explicit Sender(int descriptor) : descriptor_(descriptor) {}

  /// Ignores a broken pipe. The thread that reads from the other side notices the loss.
  void send(std::string_view bytes);
  void send(const Message& message) { send(encode(message)); }

 private:
  std::mutex mutex_;
  int descriptor_;
};

/// Appends what one read gives. False at the end.
bool receive(int descriptor, std::string& received);

}  // namespace landfall::query::remote
