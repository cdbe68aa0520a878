#include "formats/otf2/read/definitions/text.hpp"

#include <nlohmann/json.hpp>

namespace landfall::formats::otf2 {

std::string valid_utf8(std::string_view bytes) {
  using nlohmann::json;
  return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace landfall::formats::otf2
