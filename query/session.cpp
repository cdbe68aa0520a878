#include "query/session.hpp"

#include <atomic>
#include <mutex>

#include "query/answers/answers.hpp"
#include "query/remote/connection.hpp"

namespace landfall::query {
namespace {

using model::Progress;

/// A trace with fewer calls is analysed so quickly that a preview would not be seen.
constexpr std::size_t least_calls_worth_a_preview = 200'000;

class LocalSession final : public Session {
 public:
  LocalSession(Source source, std::unique_ptr<Study> study)
      : source_(std::move(source)), study_(std::move(study)) {}

  Reply answer(const Request& request, const Progress& progress) override;

 private:
  /// The timeline of the events alone, while they are being analysed.
  struct Preview {
    Preview(const model::Trace& trace, const Progress& progress)
        : analysis(analysis::analyse(trace, progress, {}, {}, analysis::Depth::timeline)),
          index(trace, analysis, progress) {}

    analysis::Analysis analysis;
    scene::TraceIndex index;
  };

  std::shared_ptr<const Preview> current_preview() {
    const std::lock_guard lock(preview_mutex_);
    return preview_;
  }

  void set_preview(std::shared_ptr<const Preview> preview) {
    const std::lock_guard lock(preview_mutex_);
    preview_.swap(preview);
  }

  /// The caller holds `opening_`.
  Study& load(Study::Needs needs, const Progress& progress) {
    if (study_ == nullptr) {
      study_ = std::make_unique<Study>(source_, needs, progress);
    }
    return *study_;
  }

  Outline reply_to(const GetOutline& request, const Progress& progress) {
    const std::lock_guard lock(opening_);
    Study& study = load(Study::Needs::events, progress);
    if (!study.is_analysed() && !request.waits_for_analysis &&
        study.calls() >= least_calls_worth_a_preview) {
      const auto preview = std::make_shared<const Preview>(study.trace(), progress);
      set_preview(preview);
      return outline_of(preview->index);
    }
    study.analyse(analysis::Depth::findings, progress);
    Outline outline = outline_of(study, progress);
    is_ready_ = true;
    set_preview(nullptr);
    return outline;
  }

  Frame reply_to(const DrawFrame& request, const Progress& progress) {
    const std::shared_ptr<const Preview> preview = current_preview();
    return draw_frame(preview != nullptr ? preview->index : ready().drawing(progress), request,
                      progress);
  }

  scene::Scene reply_to(const DrawChart& request, const Progress& progress) {
    return charts_.draw(ready(), request, progress);
  }

  Pointed reply_to(const PointAtChart& request, const Progress& progress) {
    return charts_.point_at(ready(), request, progress);
  }

  template <class Asked>
  typename Asked::Reply reply_to(const Asked& request, const Progress& progress) {
    if constexpr (requires { needs_of(request); }) {
      std::unique_lock lock(opening_);
      Study& study = load(needs_of(request), progress);
      study.analyse(analysis::Depth::findings, progress);
      lock.unlock();
      return query::answer(study, request, progress);
    } else {
      return query::answer(ready(), request, progress);
    }
  }

  Study& ready() const {
    if (!is_ready_) {
      throw std::runtime_error("This needs the analysis, which has not ended.");
    }
    return *study_;
  }

  Source source_;
  std::mutex opening_;
  std::unique_ptr<Study> study_;
  std::mutex preview_mutex_;  ///< GCC 11 has no atomic shared_ptr.
  std::shared_ptr<const Preview> preview_;
  std::atomic<bool> is_ready_ = false;
  Charts charts_;
};

// Defined after reply_to, or Clang 14 leaves out its instances.
Reply LocalSession::answer(const Request& request, const Progress& progress) {
  return std::visit([&](const auto& asked) -> Reply { return reply_to(asked, progress); }, request);
}

}  // namespace

std::shared_ptr<Session> open_session(const Source& source) {
  return source.host.empty() ? open_session_here(source) : remote::open_session_there(source);
}

std::shared_ptr<Session> open_session_here(const Source& source) {
  return std::make_shared<LocalSession>(source, nullptr);
}

std::shared_ptr<Session> session_on(const Source& source, model::Trace trace) {
  return std::make_shared<LocalSession>(source, std::make_unique<Study>(source, std::move(trace)));
}

}  // namespace landfall::query
