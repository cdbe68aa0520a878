// A scaling study as text, JSON, a picture and a page.
#pragma once

#include <string>

#include "report/exports/output.hpp"
#include "report/text/text.hpp"
#include "runs/scale/study.hpp"
#include "scene/scene.hpp"

namespace landfall::runs::scale {

std::string text_of(const Study& study, const report::TextStyle& style);
/// packaging/schemas/scaling.schema.json describes it.
void write_json(const Study& study, report::Output& output);
/// The time against the ranks, beside the ledger of each measured size.
scene::Scene draw(const Study& study);
std::string page_of(const Study& study);

}  // namespace landfall::runs::scale
