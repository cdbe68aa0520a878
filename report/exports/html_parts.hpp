// The parts of which all of Landfall's pages are made. A page has no script and loads nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/text/report.hpp"

namespace landfall::report::html_parts {

/// Up to and including the page's heading. `more_style` is our own CSS.
std::string head(const std::string& title, std::string_view more_style = "");
/// From the footer on, which has the version and then `note`.
std::string foot(const std::string& note);

/// The only way for text to reach a page. `attributes` are our own.
std::string element(std::string_view tag, std::string_view text, std::string_view attributes = "");
/// Those that have rows.
std::string tables(const std::vector<Table>& list);
/// `content` is HTML. Without any, there is no section.
std::string section(std::string_view title, const std::string& content);
std::string notice_boxes(const std::vector<std::string>& sentences);
std::string labelled_list(const std::vector<Line>& lines);

}  // namespace landfall::report::html_parts
