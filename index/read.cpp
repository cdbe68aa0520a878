#include "index/check.hpp"
#include "index/layout.hpp"
#include "index/resident_limit.hpp"

namespace landfall::index {
namespace {

/// Any failure to read an index is a reason to do without it.
template <class Read>
auto or_unusable(Read read) {
  try {
    return read();
  } catch (const Unusable&) {
    throw;
  } catch (const shards::OutOfStep&) {
    throw Unusable("is damaged");
  } catch (const std::logic_error&) {
    throw Unusable("is damaged");
  } catch (const std::runtime_error& error) {
    throw Unusable(std::string("cannot be read (") + error.what() + ')');
  }
}

/// The trace may have been moved, or be named in another way than when it was indexed.
void rename_in(std::vector<std::string>& warnings, const std::string& was, const std::string& is) {
  for (std::string& warning : warnings) {
    for (std::size_t at = 0; (at = warning.find(was, at)) != std::string::npos; ++at) {
      const char next = warning[at + was.size()];
      if ((at == 0 || warning[at - 1] == ' ') && (next == '/' || next == '.')) {
        warning.replace(at, was.size(), is);
        at += is.size();
      }
    }
  }
}

}  // namespace

Index::Index(std::filesystem::path folder, Head head)
    : head(std::move(head)), folder_(std::move(folder)) {}

std::unique_ptr<Index> Index::open(const Location& location) {
  return or_unusable([&]() -> std::unique_ptr<Index> {
    if (!exists(location.folder)) {
      return nullptr;
    }
    if (!exists(location.folder / head_name)) {
      throw Unusable("is half written");
    }
    Head head = parse_head(open_part(location.folder / head_name).read_all());
    if (head.trace_file != location.trace.filename() || head.stamp != location.stamp()) {
      throw Unusable("is stale: the trace's files are not those that were indexed");
    }
    if (head.debug_files != present_debug_files()) {
      throw Unusable("was made with other --debug-files");
    }
    for (const DataFileEntry& entry : head.processes) {
      check_size(location.folder, entry);
    }
    check_size(location.folder, head.operations);
    check_head(head);
    rename_in(head.figures.trace.warnings, head.trace_name, location.name);
    return std::make_unique<Index>(location.folder, std::move(head));
  });
}

scene::DrawingTables Index::map_tables(const model::Progress& progress) {
  return or_unusable([&] {
    for (const DataFileEntry& entry : head.processes) {
      files_.push_back(std::make_unique<DataFile>(folder_, entry));
    }
    scene::DrawingTables drawing = std::move(head.drawing);
    take_processes(files_, head.figures, drawing);
    files_.push_back(std::make_unique<DataFile>(folder_, head.operations));
    auto values = files_.back()->values();
    visit_operations(head.figures.analysis.matching, values);
    values(drawing.means);
    resident_limit_ = limit_resident_pages(files_);

    if (!std::ranges::all_of(files_, &DataFile::is_unmodified)) {
      for (std::size_t at = 0; at < files_.size(); ++at) {
        progress.step("Checking the index",
                      static_cast<double>(at) / static_cast<double>(files_.size()));
        files_[at]->verify();
      }
      check_tables(head.figures, drawing, progress);
    }
    return drawing;
  });
}

}  // namespace landfall::index
