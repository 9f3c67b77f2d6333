#pragma once

#include <pango/pangocairo.h>

#include <algorithm>
#include <memory>
#include <span>

#include "base/text.hpp"
#include "cube/region.hpp"
#include "view/canvas.hpp"

namespace spi {

/// Draws boxes, lines and text on BGRx pixels.
class Pen {
 public:
  explicit Pen(Canvas& canvas)
      : surface_(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(canvas.row(0)),
                                                     CAIRO_FORMAT_RGB24, canvas.width, canvas.height, 4 * canvas.width),
                 cairo_surface_destroy),
        cairo_(cairo_create(surface_.get()), cairo_destroy),
        line_(canvas.line) {
    if (cairo_status(cairo_.get()) != CAIRO_STATUS_SUCCESS)
      throw Error(Fault::stream, "A picture of ", canvas.width, "x", canvas.height,
                  " is too large for a legend. Set legend=false.");
  }

  void fill(const Box& box, Color color) const {
    use(color);
    cairo_rectangle(cairo_.get(), box.x, box.y, box.width, box.height);
    cairo_fill(cairo_.get());
  }

  using Point = std::array<double, 2>;

  void stroke(std::span<const Point> points, double thickness, Color color) const {
    cairo_new_path(cairo_.get());
    for (const auto& [x, y] : points) cairo_line_to(cairo_.get(), x, y);
    finish_stroke(thickness, color);
  }

  /// Lets what is under it show through.
  void shade(std::span<const Point> corners, Color color) const {
    constexpr double opacity = 0.28;
    cairo_new_path(cairo_.get());
    for (const auto& [x, y] : corners) cairo_line_to(cairo_.get(), x, y);
    use(color, opacity);
    cairo_fill(cairo_.get());
  }

  void outline(const Point& corner, const Point& size, double thickness, Color color) const {
    cairo_rectangle(cairo_.get(), corner[0], corner[1], size[0], size[1]);
    finish_stroke(thickness, color);
  }

  void dot(const Point& center, double radius, Color color) const {
    use(color);
    cairo_new_path(cairo_.get());
    cairo_arc(cairo_.get(), center[0], center[1], radius, 0, 2 * G_PI);
    cairo_fill(cairo_.get());
  }

  /// Nothing is drawn outside it from now on.
  void clip(const Box& box) const {
    cairo_rectangle(cairo_.get(), box.x, box.y, box.width, box.height);
    cairo_clip(cairo_.get());
  }

  /// Returns the width that the text took.
  int write(const std::string& text, const Box& box, Color color, PangoAlignment alignment = PANGO_ALIGN_LEFT) const {
    if (!layout_) make_layout();
    pango_layout_set_text(layout_.get(), adopt(g_utf8_make_valid(text.c_str(), -1)).c_str(), -1);
    pango_layout_set_width(layout_.get(), std::max(box.width, 1) * PANGO_SCALE);
    pango_layout_set_height(layout_.get(), box.height * PANGO_SCALE);
    pango_layout_set_alignment(layout_.get(), alignment);
    use(color);
    cairo_move_to(cairo_.get(), box.x, box.y);
    pango_cairo_show_layout(cairo_.get(), layout_.get());
    int width = 0;
    pango_layout_get_pixel_size(layout_.get(), &width, nullptr);
    return width;
  }

 private:
  /// Only for text, since each thread that makes one loads the fonts anew.
  void make_layout() const {
    layout_.reset(pango_cairo_create_layout(cairo_.get()));
    PangoFontDescription* font = pango_font_description_from_string("DejaVu Sans, Sans");
    pango_font_description_set_absolute_size(font, 0.7 * line_ * PANGO_SCALE);
    pango_layout_set_font_description(layout_.get(), font);
    pango_font_description_free(font);
    pango_layout_set_wrap(layout_.get(), PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(layout_.get(), PANGO_ELLIPSIZE_END);
  }

  void finish_stroke(double thickness, Color color) const {
    use(color);
    cairo_set_line_width(cairo_.get(), thickness);
    cairo_set_line_join(cairo_.get(), CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke(cairo_.get());
  }

  void use(Color color, double opacity = 1) const {
    cairo_set_source_rgba(cairo_.get(), (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0, (color & 255) / 255.0,
                          opacity);
  }

  std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface_;
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> cairo_;
  int line_;
  mutable std::unique_ptr<PangoLayout, void (*)(gpointer)> layout_{nullptr, g_object_unref};
};

}  // namespace spi
