// Paints a scene into an image, on the CPU and in whole device pixels.
#pragma once

#include <QImage>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "model/progress.hpp"
#include "scene/scene.hpp"

namespace landfall::viewer {

/// Draws a scene on any thread and at any later time, unless it is asked to stop.
using Drawing = std::function<scene::Scene(const model::Progress&)>;

/// Keeps laid-out text and small symbols from one scene to the next. For one thread at a time.
class ScenePainter {
 public:
  ScenePainter();
  ~ScenePainter();

  /// The image is this object's, and holds until the next call.
  const QImage& paint(const scene::Scene& scene, double pixel_ratio);
  const QImage& image() const { return image_; }

 private:
  struct Caches;
  class Visitor;

  QImage image_;
  std::unique_ptr<Caches> caches_;
};

/// The bytes of a PNG file. Throws if the picture does not fit in memory.
std::string png_of(const scene::Scene& scene, double pixel_ratio);
/// The bytes of a file of that name: PNG or SVG. Throws for any other name.
std::string picture_file_of(const scene::Scene& scene, const std::filesystem::path& name,
                            double pixel_ratio);

}  // namespace landfall::viewer
