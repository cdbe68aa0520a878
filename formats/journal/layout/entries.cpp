#include "formats/journal/layout/entries.hpp"

#include "formats/hash.hpp"

namespace landfall::formats::journal {

void require_valid(bool condition) {
  if (!condition) {
    throw Error("it is damaged (a definition is garbled)");
  }
}

/// The fingerprint's low half changes whenever any one byte does. Since version 3 it covers the
/// version too, which one flipped bit can turn into an earlier one.
std::uint32_t checksum_of(std::string_view entry, std::uint64_t version) {
  return static_cast<std::uint32_t>(fingerprint(entry) ^ (version > 2 ? version : 0));
}

std::string packed_signature() {
  const Signature signature;
  return std::string(signature.magic.begin(), signature.magic.end()) + pack(signature.version);
}

Entries::Entries(std::string_view bytes, const std::filesystem::path& file)
    : input_(bytes.substr(std::min(bytes.size(), sizeof signature_))) {
  if (input_.done()) {
    throw Error(file, "it is empty or cut short");
  }
  std::memcpy(&signature_, bytes.data(), sizeof signature_);
  signature_.check(file);
}

void read_code_entry(Entries& input, Code& into) {
  const auto is_caller = [&](std::uint32_t caller) {
    return !is_frame(caller) || caller < into.frames.size();
  };
  switch (input.next_tag()) {
    case CallDepth::tag: {
      const std::uint32_t depth = input.next<CallDepth>().frames;
      require_valid(depth >= 1 && depth <= CallDepth::most);
      into.depth = depth;
      break;
    }
    case Module::tag:
      into.modules.push_back(input.next<Module>());
      break;
    case PythonFunction::tag:
      into.python_functions.push_back(input.next<PythonFunction>());
      break;
    case Frame::tag: {
      const auto frame = input.next<Frame>();
      require_valid(is_caller(frame.caller) && frame.kind <= Frame::Kind::whole_function &&
                    frame.source <
                        (frame.is_python() ? into.python_functions.size() : into.modules.size()));
      into.frames.push_back(frame);
      break;
    }
    case Site::tag: {
      auto site = input.next<Site>();
      require_valid(is_caller(site.caller) &&
                    (site.is_stack() ? is_frame(site.caller) || !site.function.empty()
                                     : site.module < into.modules.size()));
      into.sites.push_back(std::move(site));
      break;
    }
    default:
      require_valid(false);
  }
}

}  // namespace landfall::formats::journal
