#include "report/exports/picture_format.hpp"

#include <strings.h>

#include <stdexcept>

namespace landfall::report {

PictureFormat picture_format_of(const std::filesystem::path& file) {
  if (strcasecmp(file.extension().c_str(), ".png") == 0) {
    return PictureFormat::png;
  }
  if (strcasecmp(file.extension().c_str(), ".svg") == 0) {
    return PictureFormat::svg;
  }
  throw std::invalid_argument("cannot save a picture as " + file.string() +
                              ": its name must end in .png or .svg");
}

}  // namespace landfall::report
