#include "report/text/prediction.hpp"
#include "report/json/values.hpp"

namespace landfall::report {

void write_prediction_json(const model::Trace& trace, const analysis::Prediction& prediction,
                           Output& output) {
  JsonStream stream(output);
  stream.member("schema", dump("landfall.prediction/1"));
  stream.member("measured_s", dump(model::in_seconds(prediction.measured)));
  stream.member("predicted_s", dump(model::in_seconds(prediction.cases.front().time)));
  write_array(stream, "what_ifs", prediction.cases, [](const analysis::Prediction::Case& one) {
    return Json{{"options", options_of(one.what_if)},
                {"description", describe(one.what_if)},
                {"predicted_s", model::in_seconds(one.time)}};
  });
  write_texts(stream, "caveats", caveats(prediction));
  write_texts(stream, "warnings", trace.warnings);
  stream.close();
}

}  // namespace landfall::report
