#include "runs/scale/outputs.hpp"

#include <algorithm>
#include <string_view>

#include "model/wording.hpp"
#include "report/exports/html_parts.hpp"
#include "report/exports/svg.hpp"
#include "report/json/ledger.hpp"
#include "report/json/values.hpp"
#include "report/text/page.hpp"
#include "runs/scale/wording.hpp"

namespace landfall::runs::scale {
namespace {

using report::or_null;
using report::text_or_null;
using Json = report::Json;

/// The caveats, after a refusal if there is one.
std::vector<std::string> notices(const Study& study) {
  std::vector<std::string> sentences = caveats(study);
  if (study.refusal) {
    sentences.insert(sentences.begin(), "Not predicted: " + refusal_text(study) + '.');
  }
  return sentences;
}

Json point_json(const Point& point) {
  return {{"ranks", point.ranks},
          {"seconds", point.estimate.time.count()},
          {"low_s", point.estimate.low.count()},
          {"high_s", point.estimate.high.count()},
          {"speed_up", point.speed_up},
          {"efficiency", point.efficiency},
          {"core_hours", or_null(point.core_hours)}};
}

Json size_json(const Study& study, const Size& size) {
  const Summary& typical = size.typical().summary;
  Json row = point_json(*std::ranges::find(study.curve, size.ranks, &Point::ranks));
  row["runs"] = size.runs.size();
  Json& paths = row["paths"] = Json::array();
  for (const Run& run : size.runs) {
    paths.push_back(run.summary.name);
  }
  row["typical"] = typical.name;
  Json& factors = row["factors"];
  if (typical.factors) {
    factors = report::pop_json(*typical.factors);
    factors["serialisation"] = typical.factors->serialisation;
    factors["transfer"] = typical.factors->transfer;
    factors["computation_scaling"] = or_null(study.computation_scaling(size));
  }
  row["ledger"] = typical.ledger ? report::ledger_json(*typical.ledger) : Json();
  Json& phases = row["phases"] = Json::array();
  for (const Phase& phase : typical.phases) {
    phases.push_back({{"name", phase.name}, {"total_s", model::in_seconds(phase.time)}});
  }
  return row;
}

Json limit_json(const Study& study, const Limit& limit) {
  std::string_view heading = report::heading_keys.at(static_cast<std::size_t>(limit.heading));
  heading.remove_suffix(std::string_view("_s").size());
  Json seconds = Json::array();
  for (const model::Seconds time : limit.times) {
    seconds.push_back(time.count());
  }
  return {{"name", limit_name(limit)},
          {"heading", heading},
          {"function", text_or_null(limit.function)},
          {"call", text_or_null(limit.call)},
          {"seconds", std::move(seconds)},
          {"per_doubling", or_null(limit.per_doubling)},
          {"lost_s", limit.lost.count()},
          {"lost_share", limit.lost / study.sizes.back().time()}};
}

}  // namespace

std::string text_of(const Study& study, const report::TextStyle& style) {
  constexpr std::size_t usual_rows = 5;
  report::TextPage page(style);
  page.heading(headline(study));
  page.empty_line();
  page.paragraph(verdict(study));
  if (const std::string problem = problem_text(study); !problem.empty()) {
    page.empty_line();
    page.paragraph(problem);
  }
  for (const std::string& sentence : caveats(study)) {
    page.paragraph(sentence);
  }
  for (const report::Table& table : tables(study, style.all ? report::all_rows : usual_rows)) {
    page.table(table);
  }
  return page.text();
}

void write_json(const Study& study, report::Output& output) {
  using report::dump;
  const bool scales = study.sizes.size() > 1;
  report::JsonStream stream(output);
  stream.member("schema", dump("landfall.scaling/1"));
  stream.member("program", dump(text_or_null(study.program())));
  stream.member("verdict", dump(verdict(study)));
  stream.member("problem", dump(scales ? Json(study.problem == Problem::fixed ? "fixed" : "growing")
                                       : Json()));
  stream.member("work_per_doubling", dump(or_null(study.work_per_doubling)));
  write_array(stream, "measured", study.sizes,
              [&](const Size& size) { return size_json(study, size); });
  stream.array("predicted", [&] {
    for (const Point& point : study.curve) {
      if (point.was_asked_for) {
        stream.row(dump(point_json(point)));
      }
    }
  });
  stream.member("confidence", dump(confidence));
  stream.member("refusal", dump(text_or_null(refusal_text(study))));
  write_array(stream, "curve", study.curve, [](const Point& point) {
    Json row = point_json(point);
    row["measured"] = point.is_measured;
    return row;
  });
  stream.member("fastest_ranks", dump(study.fastest().ranks));
  stream.member("largest_efficient_ranks", dump(study.largest_efficient().ranks));
  stream.member("least_efficiency", dump(study.least_efficiency));
  write_array(stream, "limits", study.limits,
              [&](const Limit& limit) { return limit_json(study, limit); });
  write_texts(stream, "caveats", caveats(study));
  stream.close();
}

std::string page_of(const Study& study) {
  using namespace report::html_parts;
  report::Table runs{.header = {"Run", "Ranks", "Time"}};
  for (const Size& size : study.sizes) {
    for (const Run& run : size.runs) {
      runs.rows.push_back(
          {run.summary.name, model::format_count(size.ranks), report::time_cell(run.summary.time)});
    }
  }
  return head(headline(study)) + element("p", verdict(study), R"(class="verdict")") + '\n' +
         element("p", problem_text(study)) + '\n' + notice_boxes(notices(study)) + "<figure>" +
         report::svg_of(draw(study)) + "</figure>\n" +
         section("Figures", report::html_parts::tables(scale::tables(study, report::all_rows))) +
         section("Runs", report::html_parts::tables({runs})) +
         foot("Times are from MPI_Init to MPI_Finalize, and of each size's median run.");
}

}  // namespace landfall::runs::scale
