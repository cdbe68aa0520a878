// Paints a scene into an image, on the CPU and in whole device pixels.
#pragma once

#include <QImage>
#include <filesystem>
#include <memory>

#include "scene/scene.hpp"

namespace landfall::viewer {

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

/// Writes the whole file or none. Failures throw, naming the file and the cause.
void save_png(const scene::Scene& scene, double pixel_ratio, const std::filesystem::path& path);

}  // namespace landfall::viewer
