#include "query/remote/server.hpp"

#include <poll.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "index/build_identity.hpp"
#include "query/remote/light_frames.hpp"
#include "query/remote/wire.hpp"
#include "query/session.hpp"
#include "shards/packing.hpp"

namespace landfall::query::remote {
namespace {

using Clock = std::chrono::steady_clock;
using MessageKind = Message::Kind;

constexpr std::chrono::milliseconds between_heartbeats{2000};
constexpr std::chrono::milliseconds between_steps{100};

/// Expands a leading "~", since no shell has seen the path. A relative path needs nothing: ssh
/// starts the server in the home folder.
std::string without_tilde(const std::string& path) {
  const char* const home = std::getenv("HOME");
  return home != nullptr && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

void answer_question(Session& session, const Message& asked, const std::stop_token& stop,
                     Sender& sender) {
  std::atomic<Clock::time_point> next_step = Clock::now() + between_steps;
  const auto on_step = [&](std::string_view stage, double fraction) {
    Clock::time_point due = next_step;
    if (Clock::now() >= due &&
        next_step.compare_exchange_strong(due, Clock::now() + between_steps)) {
      sender.send({MessageKind::progress, asked.session, asked.question,
                   shards::pack(ProgressStep{std::string(stage), fraction})});
    }
  };
  Failure failure;
  try {
    const Request request = unpack_request(asked.body);
    Reply reply = session.answer(request, {on_step, stop});
    if (const auto* const draw = std::get_if<DrawFrame>(&request)) {
      lighten(std::get<Frame>(reply), draw->canvas);
    }
    if (!stop.stop_requested()) {
      sender.send({MessageKind::reply, asked.session, asked.question, pack_reply(reply)});
    }
    return;
  } catch (const model::Cancelled&) {
    return;
  } catch (const UsageError& error) {
    failure = {error.what(), true};
  } catch (const std::bad_alloc&) {
    failure = {"out of memory; `landfall index` there lets a trace open in little"};
  } catch (const std::exception& error) {
    failure = {error.what()};
  }
  sender.send({MessageKind::failure, asked.session, asked.question, shards::pack(failure)});
}

class Server {
 public:
  explicit Server(int output) : sender_(output) {
    // A login script may have left a line unfinished.
    sender_.send('\n' + std::string(greeting).append(index::build_identity()) + '\n');
  }

  ~Server() {
    for (auto& entry : questions_) {
      entry.second.thread.request_stop();
    }
  }

  void take(Message message) {
    std::erase_if(questions_, [](const auto& entry) { return entry.second.is_done.load(); });
    if (message.kind == MessageKind::open) {
      auto source = shards::unpack<Source>(message.body);
      source.path = without_tilde(source.path);
      sessions_[message.session] = open_session_here(source);
    } else if (message.kind == MessageKind::close) {
      sessions_.erase(message.session);
    } else if (message.kind == MessageKind::ask) {
      std::shared_ptr<Session> its_session = sessions_.at(message.session);
      Question& question = questions_[message.question];
      question.thread =
          std::jthread([this, &question, session = std::move(its_session),
                        asked = std::move(message)](const std::stop_token& stop) mutable {
            answer_question(*std::exchange(session, {}), asked, stop, sender_);
            question.is_done = true;
          });
    } else if (const auto found = questions_.find(message.question); found != questions_.end()) {
      found->second.thread.request_stop();
    }
  }

  void heartbeat() {
    if (Clock::now() >= next_heartbeat_) {
      sender_.send(Message());
      next_heartbeat_ = Clock::now() + between_heartbeats;
    }
  }

 private:
  struct Question {
    std::atomic<bool> is_done = false;
    std::jthread thread;
  };

  Sender sender_;
  Clock::time_point next_heartbeat_ = Clock::now() + between_heartbeats;
  std::map<std::uint64_t, std::shared_ptr<Session>> sessions_;
  std::map<std::uint64_t, Question> questions_;
};

}  // namespace

void serve(int input, int output) {
  Server server(output);
  std::string received;
  for (pollfd waiting{input, POLLIN, 0};; server.heartbeat()) {
    if (poll(&waiting, 1, between_heartbeats.count()) > 0 && !receive(input, received)) {
      return;
    }
    while (std::optional<Message> message = take_message(received)) {
      server.take(std::move(*message));
    }
  }
}

}  // namespace landfall::query::remote
