#pragma once

#include <pango/pangocairo.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "view/layout.hpp"

namespace spi {

/// Draws boxes and text on BGRx pixels.
class Pen {
 public:
  Pen(Color* pixels, int width, int height, int line)
      : surface_(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels), CAIRO_FORMAT_RGB24,
                                                     width, height, 4 * width),
                 cairo_surface_destroy),
        cairo_(cairo_create(surface_.get()), cairo_destroy),
        layout_(pango_cairo_create_layout(cairo_.get()), g_object_unref) {
    if (cairo_status(cairo_.get()) != CAIRO_STATUS_SUCCESS)
      throw Error(Fault::stream, "A picture of ", width, "x", height, " is too large for a legend. Set legend=false.");
    PangoFontDescription* font = pango_font_description_from_string("DejaVu Sans, Sans");
    pango_font_description_set_absolute_size(font, 0.7 * line * PANGO_SCALE);
    pango_layout_set_font_description(layout_.get(), font);
    pango_font_description_free(font);
    pango_layout_set_wrap(layout_.get(), PANGO_WRAP_WORD_CHAR);
    pango_layout_set_ellipsize(layout_.get(), PANGO_ELLIPSIZE_END);
  }

  void fill(const Box& box, Color color) const {
    use(color);
    cairo_rectangle(cairo_.get(), box.x, box.y, box.width, box.height);
    cairo_fill(cairo_.get());
  }

  /// Returns the width that the text took.
  int write(const std::string& text, const Box& box, Color color, PangoAlignment alignment = PANGO_ALIGN_LEFT) const {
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
  void use(Color color) const {
    cairo_set_source_rgb(cairo_.get(), (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0, (color & 255) / 255.0);
  }

  std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface_;
  std::unique_ptr<cairo_t, void (*)(cairo_t*)> cairo_;
  std::unique_ptr<PangoLayout, void (*)(gpointer)> layout_;
};

}  // namespace spi
