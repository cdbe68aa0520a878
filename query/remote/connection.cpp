#include "query/remote/connection.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "index/build_identity.hpp"
#include "model/printable.hpp"
#include "query/remote/ssh.hpp"
#include "query/remote/wire.hpp"
#include "shards/packing.hpp"

namespace landfall::query::remote {
namespace {

/// The connection counts as lost after this silence. The server sends a heartbeat every two
/// seconds.
constexpr int longest_silence_ms = 30'000;
/// The most bytes that are buffered of a login script's output, or of one line on stderr.
constexpr std::size_t longest_stray_output = 1 << 20;

/// Takes the first line off the front of `text`, if it has ended.
std::optional<std::string> take_line(std::string& text) {
  const std::size_t end = text.find('\n');
  if (end == std::string::npos) {
    return std::nullopt;
  }
  std::string line = text.substr(0, end);
  text.erase(0, end + 1);
  std::erase(line, '\r');
  return line;
}

class Connection {
 public:
  explicit Connection(std::string host)
      : host_(std::move(host)), ssh_(host_), sender_(ssh_.input), reader_([this] { read(); }) {}

  ~Connection() {
    eventfd_write(closing_, 1);
    reader_.join();
    close(closing_);
  }

  bool is_up() {
    const std::lock_guard lock(mutex_);
    return is_greeted_ && end_ == nullptr;
  }

  /// Waits for the login. Returns the session's number.
  std::uint64_t open(const Source& source, const model::Progress& progress) {
    progress.step("Connecting to " + host_, 0);
    std::unique_lock lock(mutex_);
    wait(lock, progress, [this] { return is_greeted_; });
    const std::uint64_t session = ++last_number_;
    lock.unlock();
    sender_.send({Message::Kind::open, session, 0, shards::pack(source)});
    return session;
  }

  void close_session(std::uint64_t session) { sender_.send({Message::Kind::close, session}); }

  Reply ask(std::uint64_t session, const Request& request, const model::Progress& progress) {
    std::unique_lock lock(mutex_);
    const std::uint64_t question = ++last_number_;
    std::deque<Message>& inbox = inboxes_[question];
    lock.unlock();
    try {
      sender_.send({Message::Kind::ask, session, question, pack_request(request)});
      const Message last = await_end(inbox, progress);
      forget(question);
      if (last.kind == Message::Kind::reply) {
        return unpack_reply(request, last.body);
      }
      const auto [cause, is_of_usage] = shards::unpack<Failure>(last.body);
      is_of_usage ? throw UsageError(cause)
                  : throw std::runtime_error(cause.starts_with(Source{.host = host_}.name())
                                                 ? cause
                                                 : "on " + host_ + ": " + cause);
    } catch (const Garbled& error) {
      throw std::runtime_error(host_ + ": " + error.what());
    } catch (...) {
      if (forget(question)) {
        sender_.send({Message::Kind::cancel, session, question});
      }
      throw;
    }
  }

 private:
  void wait(std::unique_lock<std::mutex>& lock, const model::Progress& progress, auto is_done) {
    if (!changed_.wait(lock, progress.stop, [&] { return is_done() || end_ != nullptr; })) {
      throw model::Cancelled();
    }
    if (!is_done()) {
      std::rethrow_exception(end_);
    }
  }

  /// Passes progress messages on, and returns the first other message.
  Message await_end(std::deque<Message>& inbox, const model::Progress& progress) {
    for (;;) {
      std::unique_lock lock(mutex_);
      wait(lock, progress, [&] { return !inbox.empty(); });
      Message message = std::move(inbox.front());
      inbox.pop_front();
      lock.unlock();
      if (message.kind != Message::Kind::progress) {
        return message;
      }
      const auto [stage, fraction] = shards::unpack<ProgressStep>(message.body);
      progress.step(model::printable(stage), fraction > 0 ? std::min(fraction, 1.0) : 0);
    }
  }

  bool forget(std::uint64_t question) {
    const std::lock_guard lock(mutex_);
    return inboxes_.erase(question) > 0;
  }

  // The rest runs on the reader's thread.

  void read() {
    std::string cause;
    try {
      if (!read_until_end()) {
        return;
      }
      const int status = ssh_.end();
      for (pollfd rest{ssh_.errors, POLLIN, 0}; poll(&rest, 1, 0) > 0 && pass_on_errors();) {
      }
      cause = is_greeted_ ? last_error_ : explain_failed_start(host_, status, last_error_);
    } catch (const std::exception& error) {
      cause = error.what();
      ssh_.end();
    }
    const std::lock_guard lock(mutex_);
    end_ = is_greeted_
               ? std::make_exception_ptr(ConnectionLost(fmt::format(
                     "the connection to {} is lost{}", host_, cause.empty() ? "" : ": " + cause)))
               : std::make_exception_ptr(std::runtime_error(cause));
    changed_.notify_all();
  }

  /// False if it is this side that closes.
  bool read_until_end() {
    std::array watched{pollfd{closing_, POLLIN, 0}, pollfd{ssh_.errors, POLLIN, 0},
                       pollfd{ssh_.output, POLLIN, 0}};
    auto& [closing, errors, output] = watched;
    for (std::string received;;) {
      // A user may take any time over a password.
      const int ready = poll(watched.data(), watched.size(), is_greeted_ ? longest_silence_ms : -1);
      if (ready == 0) {
        throw std::runtime_error(
            fmt::format("it has been silent for {} s", longest_silence_ms / 1000));
      }
      if (ready < 0) {
        continue;
      }
      if (closing.revents != 0) {
        return false;
      }
      if (errors.revents != 0 && !pass_on_errors()) {
        errors.fd = -1;
      }
      if (output.revents != 0 && !receive(output.fd, received)) {
        return true;
      }
      deliver(received);
    }
  }

  /// ssh's banners, and the instructions of a second factor, are for the user.
  bool pass_on_errors() {
    const bool has_more = receive(ssh_.errors, errors_);
    if (!has_more || errors_.size() > longest_stray_output) {
      errors_ += '\n';
    }
    while (const std::optional<std::string> line = take_line(errors_)) {
      if (!line->empty()) {
        last_error_ = *line;
        fmt::print(stderr, "{}\n", model::printable(*line));
      }
    }
    return has_more;
  }

  void deliver(std::string& received) {
    while (!is_greeted_) {
      const std::optional<std::string> line = take_line(received);
      if (!line && received.size() > longest_stray_output) {
        throw std::runtime_error(host_ + " answers, but not as `landfall serve` does");
      }
      if (!line) {
        return;
      }
      if (line->starts_with(greeting)) {
        take_greeting(line->substr(greeting.size()));
      }
    }
    while (std::optional<Message> message = take_message(received)) {
      const std::lock_guard lock(mutex_);
      if (const auto inbox = inboxes_.find(message->question); inbox != inboxes_.end()) {
        inbox->second.push_back(std::move(*message));
        changed_.notify_all();
      }
    }
  }

  void take_greeting(const std::string& identity) {
    if (identity != index::build_identity()) {
      throw std::runtime_error(fmt::format(
          "the versions differ: {} has Landfall {}, and this is {}. Install the same one on both "
          "sides; LANDFALL_REMOTE names the one to use there",
          host_, identity, index::build_identity()));
    }
    const std::lock_guard lock(mutex_);
    is_greeted_ = true;
    changed_.notify_all();
  }

  std::string host_;
  Ssh ssh_;
  Sender sender_;
  int closing_ = eventfd(0, EFD_CLOEXEC);
  std::string errors_;  ///< The start of a line.
  std::string last_error_;

  std::mutex mutex_;  ///< For the members below.
  std::condition_variable_any changed_;
  bool is_greeted_ = false;
  std::exception_ptr end_;
  std::uint64_t last_number_ = 0;
  std::map<std::uint64_t, std::deque<Message>> inboxes_;  ///< By question.

  std::thread reader_;
};

/// A connection lasts until the program ends, so that a user logs in once. One that was lost, or
/// whose login was abandoned, is replaced.
std::shared_ptr<Connection> connection_to(const std::string& host) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<Connection>> open;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Connection>& connection = open[host];
  if (connection == nullptr || !connection->is_up()) {
    connection = std::make_shared<Connection>(host);
  }
  return connection;
}

class RemoteSession final : public Session {
 public:
  explicit RemoteSession(Source source) : source_(std::move(source)) {}

  ~RemoteSession() override {
    if (connection_ != nullptr) {
      connection_->close_session(number_);
    }
  }

  Reply answer(const Request& request, const model::Progress& progress) override {
    if (const std::lock_guard lock(opening_); connection_ == nullptr) {
      const std::shared_ptr<Connection> connection = connection_to(source_.host);
      number_ = connection->open(source_, progress);
      connection_ = connection;
    }
    return connection_->ask(number_, request, progress);
  }

 private:
  Source source_;
  std::mutex opening_;
  std::shared_ptr<Connection> connection_;
  std::uint64_t number_ = 0;
};

}  // namespace

std::shared_ptr<Session> open_session_there(const Source& source) {
  return std::make_shared<RemoteSession>(source);
}

}  // namespace landfall::query::remote
