// The details of an item or of a chain of waits.
#include "query/answers/answers.hpp"
#include "report/text/code_description.hpp"

namespace landfall::query {

Details answer(Study& study, const Describe& request, const model::Progress& progress) {
  const scene::TraceIndex& index = study.drawing(progress);
  const report::Description description = std::visit(
      [&](const auto& subject) { return report::describe(index, subject); }, request.subject);
  const auto* const item = std::get_if<scene::Item>(&request.subject);
  Details details{description.title,
                  {{"", ""}},
                  description.site,
                  item == nullptr || !std::holds_alternative<scene::ProcessId>(*item)};
  for (const report::Detail& detail : description.details) {
    const bool is_link = scene::is_something(detail.leads_to) || detail.site.valid();
    details.table.rows.push_back(
        {{{detail.name}, {detail.value + (is_link ? "  ›" : "")}}, detail.leads_to, detail.site});
  }
  return details;
}

}  // namespace landfall::query
