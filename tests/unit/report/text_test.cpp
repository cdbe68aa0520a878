#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/escape.hpp"
#include "report/text/page.hpp"

namespace landfall::report {
namespace {

TEST(Escape, LeavesOrdinaryTextInAnyScriptAlone) {
  const std::string text = "halo é 通信 \u00a0 😀 a\\b";
  EXPECT_EQ(printable(text), text);
  EXPECT_EQ(csv_field(text), text);
}

TEST(Escape, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(printable(std::string("a\0\x1b\n\x7f", 5)), R"(a\x00\x1b\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b \xe2\x81\xa9"), R"(\u009b \u2069)");
}

TEST(Escape, ReplacesBytesThatAreNotUtf8) {
  EXPECT_EQ(printable("a\xff z\xc3"), "a\ufffd z\ufffd");
  EXPECT_EQ(json_string("\"\x9b"), R"("\"\ufffd")");
}

TEST(Escape, SpellsOutDirectionMarks) {
  EXPECT_EQ(printable("\xe2\x80\x8e\xe2\x80\x8f\xd8\x9c"), R"(\u200e\u200f\u061c)");
}

TEST(Escape, MendsAnyBytesAsTheJsonLibraryDoes) {
  // The edges of UTF-8's ranges of bytes.
  constexpr std::string_view bytes =
      "a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xe2\xed\xef\xf0\xf4\xf5";
  for (std::size_t number = 0; number < 0x10000; ++number) {
    std::string text;
    for (std::size_t shift = 0; shift < 16; shift += 4) {
      text += bytes[(number >> shift) & 0xfU];
    }
    const auto mended = nlohmann::json::parse(json_string(text)).get<std::string>();
    ASSERT_EQ(printable(text), printable(mended)) << number;
    ASSERT_EQ(json_string(printable(text)).find("\\\\u") == std::string::npos,
              printable(text) == mended);
  }
}

TEST(Escape, KeepsMarkupOutOfContentAndAttributes) {
  EXPECT_EQ(markup_text(R"(<a b="c" d='&'>)"), "&lt;a b=&quot;c&quot; d=&#39;&amp;&#39;&gt;");
}

TEST(Escape, GivesASpreadsheetNoFormula) {
  for (const std::string text : {"=1", "+1", "-1", "@a", " =1"}) {
    EXPECT_EQ(csv_field(text), "'" + text);
  }
  EXPECT_EQ(csv_field(R"(a,"b")"), R"("a,""b""")");
}

TEST(TextPage, WrapsSentencesBelowTheirLead) {
  TextPage page({.width = 16});
  page.paragraph("één two three unbreakable_word x", "Try: ");
  EXPECT_EQ(page.text(), "Try: één two\n     three\n     unbreakable_word\n     x\n");
}

TEST(TextPage, AlignsNumbersAndGivesALongNameItsOwnLine) {
  TextPage page({.width = 30});
  page.table({.header = {"Calls", "Time"},
              .rows = {{"é通", "1 ms"}, {std::string(26, 'x'), "25 ms"}},
              .rows_left_out = 1});
  EXPECT_EQ(page.text(),
            "Calls (2 of 3)            Time\n"
            "  é通                     1 ms\n"
            "  xxxxxxxxxxxxxxxxxxxxxxxxxx\n"
            "                         25 ms\n");
}

std::string table_of_one_site(const TextStyle& style, const std::vector<std::string>& shorter) {
  TextPage page(style);
  page.table({.header = {"Sites", "Time"},
              .rows = {{std::string(60, 'x'), "1 ms"}},
              .shorter_names = {shorter}});
  return page.text().substr(page.text().find('\n') + 1);
}

TEST(TextPage, KeepsARowOnOneLineWithTheFirstShorterNameThatFits) {
  const std::vector<std::string> shorter{std::string(50, 'y'), "fits", "z"};
  EXPECT_EQ(table_of_one_site({.width = 40}, shorter), "  fits  1 ms\n");
  EXPECT_TRUE(table_of_one_site({.width = 40, .all = true}, shorter).starts_with("  xxx"));
}

TEST(TextPage, CutsANameThatIsStillTooLongBetweenCharactersAndKeepsItsEnd) {
  EXPECT_EQ(table_of_one_site({.width = 40}, {"MPI_Send at éééééééééééééééééééééééééé.c:58"}),
            "  MPI_Send at ééé...éé.c:58  1 ms\n");
}

}  // namespace
}  // namespace landfall::report
