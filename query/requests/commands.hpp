// Requests of the commands. Each reads and analyses no more than it needs.
#pragma once

#include "analysis/replay/what_if.hpp"
#include "report/text/text.hpp"

namespace landfall::query {

struct Printout {
  std::string text;     ///< Empty if it went straight to an Output.
  std::string failure;  ///< Why a --fail-on condition holds.
  std::vector<std::string> warnings;
  std::string hint;  ///< See Study::hint.
};

struct Summarise {
  using Reply = Printout;
  static constexpr std::string_view any_kind = "any";

  bool as_json = false;
  report::TextStyle style;
  std::vector<std::string> fail_on;  ///< Kinds of finding, or `any_kind`.
};

struct Predict {
  using Reply = Printout;
  bool as_json = false;
  report::TextStyle style;
  analysis::WhatIf what_if;  ///< With no change, each standard one is tried.
};

/// index::Figures, packed, so that few files need to know them.
struct PackedFigures {
  std::string bytes;
  std::vector<std::string> warnings;
};

struct GetFigures {
  using Reply = PackedFigures;
};

}  // namespace landfall::query
