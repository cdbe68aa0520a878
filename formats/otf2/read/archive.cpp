#include "formats/otf2/read/archive.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "formats/otf2/names.hpp"
#include "formats/otf2/read/check/precheck.hpp"
#include "formats/otf2/read/definitions/text.hpp"

namespace landfall::formats::otf2 {
namespace {

namespace fs = std::filesystem;

/// libotf2 writes an anchor from one buffer of the smallest chunk size.
constexpr std::uintmax_t largest_anchor = OTF2_CHUNK_SIZE_MIN;

std::string start_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), path.string());
  }
  std::string bytes(std::min(fs::file_size(path), largest_anchor), '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

/// Takes over a string that libotf2 allocated.
std::string adopt(char* text) {
  const Owned<char, std::free> owner(text);
  return text == nullptr ? "" : valid_utf8(text);
}

}  // namespace

Archive::Archive(const fs::path& anchor)
    : anchor_(anchor.string()), base_(fs::path(anchor).replace_extension().string()) {
  if (const std::string damage = precheck_anchor(start_of(anchor)); !damage.empty()) {
    throw std::runtime_error(anchor_ + " " + damage);
  }
  if (anchor.extension() != ".otf2") {
    throw std::runtime_error(anchor_ + ": the name of an anchor file must end in .otf2");
  }
  const Reader reader = open();
  check(OTF2_Reader_GetChunkSize(reader.get(), &event_chunk_size_, &definition_chunk_size_),
        anchor_);
  check(OTF2_Reader_GetNumberOfGlobalDefinitions(reader.get(), &declared_definitions_), anchor_);
  char* text = nullptr;
  check(OTF2_Reader_GetCreator(reader.get(), &text), anchor_);
  creator_ = adopt(text);
  if (OTF2_Reader_GetProperty(reader.get(), format_version_property, &text) == OTF2_SUCCESS) {
    format_version_ = adopt(text);
  }
}

Reader Archive::open() const {
  capture_errors();
  Reader reader(OTF2_Reader_Open(anchor_.c_str()));
  check(OTF2_Reader_SetSerialCollectiveCallbacks(checked(reader.get(), anchor_)), anchor_);
  return reader;
}

}  // namespace landfall::formats::otf2
