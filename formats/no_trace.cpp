#include "formats/no_trace.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "formats/journal/job/job_folder.hpp"

namespace landfall::formats {
namespace {

namespace fs = std::filesystem;

struct MagicBytes {
  std::size_t offset;
  std::string_view bytes;
  std::string_view meaning;
};

constexpr std::string_view unpack = ": unpack it, and name the folder that comes out";
constexpr std::array packings{MagicBytes{0, "\x1f\x8b", "is compressed with gzip"},
                              MagicBytes{0, "BZh", "is compressed with bzip2"},
                              MagicBytes{0, "\xfd\x37zXZ", "is compressed with xz"},
                              MagicBytes{0, "\x28\xb5\x2f\xfd", "is compressed with zstd"},
                              MagicBytes{0, "PK\x03\x04", "is a zip file"},
                              MagicBytes{257, "ustar", "is a tar file"}};
constexpr MagicBytes program{0, "\177ELF", "is a program, not a trace: `landfall run` records one"};

/// By extension.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> other_formats{
    {{".otf", "a trace in the first OTF"},
     {".prv", "a Paraver trace"},
     {".slog2", "a Jumpshot trace"},
     {".stf", "an Intel Trace Collector trace"},
     {".cubex", "a Cube profile"},
     {".json", "JSON"},
     {".csv", "a table"},
     {".html", "a web page"}}};

std::string head_of(const fs::path& file) {
  std::string head(512, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  return head;
}

bool has(const std::string& head, const MagicBytes& magic) {
  return head.compare(magic.offset, magic.bytes.size(), magic.bytes) == 0;
}

/// The trace that `file` is a part of; empty if there is none.
fs::path whole_of(const fs::path& file) {
  std::error_code ignored;
  const fs::path folder = file.has_parent_path() ? file.parent_path() : fs::current_path(ignored);
  const fs::path kind = file.extension();
  if (kind == ".def" || kind == ".evt") {
    for (const fs::path& anchor :
         {fs::path(file).replace_extension(".otf2"), fs::path(folder) += ".otf2"}) {
      if (fs::is_regular_file(anchor, ignored)) {
        return anchor;
      }
    }
  }
  const bool is_journal =
      kind == ".calls" || kind == ".defs" || kind == ".state" || kind == ".samples";
  return is_journal && journal::JobFolder::find(folder) ? folder : fs::path();
}

/// In the order of their names. What cannot be listed is passed over.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool holds_trace(const fs::path& folder) {
  const std::vector<fs::path> entries = entries_of(folder);
  return std::any_of(entries.begin(), entries.end(), [](const fs::path& entry) {
    return entry.extension() == ".otf2" || entry.filename().native().starts_with("journal-");
  });
}

}  // namespace

void refuse_lookalike(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) {
    return;
  }
  const auto refuse = [&path](const std::string& cause) {
    throw std::runtime_error(path.string() + " " + cause);
  };
  for (const auto& [extension, format] : other_formats) {
    if (path.extension() == extension) {
      refuse("is named as " + std::string(format) + ", and Landfall reads only OTF2 archives");
    }
  }
  const std::string head = head_of(path);
  for (const MagicBytes& packing : packings) {
    if (has(head, packing)) {
      refuse(std::string(packing.meaning).append(unpack));
    }
  }
  if (has(head, program)) {
    refuse(std::string(program.meaning));
  }
  if (const fs::path whole = whole_of(path); !whole.empty()) {
    refuse("is only one file of a trace: name " + whole.string());
  }
}

void refuse_folder(const fs::path& folder) {
  std::string cause = "it has no .otf2 anchor file and no job's journals";
  const std::vector<fs::path> entries = entries_of(folder);
  if (const auto inner = std::find_if(entries.begin(), entries.end(), holds_trace);
      inner != entries.end()) {
    cause += ". There is one in " + inner->string();
  }
  throw std::runtime_error(folder.string() + " holds no trace: " + cause);
}

}  // namespace landfall::formats
