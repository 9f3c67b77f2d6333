#include "view/legend.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "view/pen.hpp"

namespace spi {
namespace {

void draw_bar(const Pen& pen, const Panel& panel, const Box& under, Range range, int line) {
  const Box bar{under.x, under.y + under.height + line / 4, std::clamp(under.width, 8 * line, 24 * line), line / 2};
  for (int x = 0; x < bar.width; ++x)
    pen.fill({bar.x + x, bar.y, 1, bar.height}, color_map(panel.measure)[x * 255 / (bar.width - 1)]);
  const char* unit = panel.measure == Measure::angle || panel.measure == Measure::ellipticity ? "°" : "";
  const Box labels{bar.x, bar.y + bar.height + line / 8, bar.width, line};
  pen.write(cat(range.low, unit), labels, ink);
  pen.write(cat((range.low + range.high) / 2, unit), labels, ink, PANGO_ALIGN_CENTER);
  pen.write(cat(range.high, unit), labels, ink, PANGO_ALIGN_RIGHT);
}

std::string unit_of(const Panel& panel, double max_degree) {
  if (panel.color || panel.standing == Standing::not_measured) return "";
  if (panel.formula.quantity == Quantity::aolp) return cat(" (dim below DoLP ", full_strength_share * max_degree, ")");
  return panel.measure == Measure::intensity || panel.measure == Measure::signed_intensity ? " (input units)" : "";
}

}  // namespace

Legend::Legend(const Sheet& sheet, const PictureLayout& layout, const std::vector<Range>& ranges,
               const std::vector<std::string>& notes, double max_degree)
    : Canvas(layout.width, layout.height, layout.line) {
  const Pen pen(*this);
  for (std::size_t index = 0; index < sheet.panels.size(); ++index) {
    const auto& panel = sheet.panels[index];
    const auto& box = layout.panels[index];
    const Box title{box.x, box.y - 9 * line / 8,
                    std::max(box.width, sheet.panels.size() == 1 ? layout.footer.width : 8 * line), line};
    const bool assumed = panel.standing == Standing::assumed;
    pen.write(
        cat(panel.title, assumed ? ", assumed" : "", sheet.panels.back().own_bar ? unit_of(panel, max_degree) : ""),
        title, assumed ? caution : ink);
    if (panel.standing == Standing::not_measured) {
      pen.fill(box, 0xFF34363C);
      pen.write("not measured", {box.x, box.y + (box.height - line) / 2, title.width, line}, caution,
                PANGO_ALIGN_CENTER);
    } else if (panel.own_bar && !panel.color) {
      draw_bar(pen, panel, box, ranges[index], line);
    }
  }
  const auto& footer = layout.footer;
  const int key = pen.write("no data", {footer.x, footer.y, footer.width, line}, ink, PANGO_ALIGN_RIGHT) + line;
  pen.fill({footer.x + footer.width - key, footer.y + line / 8, 2 * line / 3, 2 * line / 3}, unknown_color);
  pen.write(sheet.caption, {footer.x, footer.y, footer.width - key, line}, ink);
  pen.write(join(notes, " · "), {footer.x, footer.y + line, footer.width, footer.height - line}, caution);
}

}  // namespace spi
