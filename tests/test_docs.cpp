#include <opencv2/imgcodecs.hpp>
#include <regex>

#include "common/handles.hpp"
#include "io/sequence.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

std::string cell(const std::string& text) { return std::regex_replace(text, std::regex("([|*_])"), "\\$1"); }

std::string range_of(GParamSpec* property) {
  if (G_IS_PARAM_SPEC_INT(property)) {
    const auto* own = G_PARAM_SPEC_INT(property);
    return own->maximum == G_MAXINT ? cat(own->minimum, " or more") : cat(own->minimum, " to ", own->maximum);
  }
  if (G_IS_PARAM_SPEC_DOUBLE(property))
    return cat(G_PARAM_SPEC_DOUBLE(property)->minimum, " to ", G_PARAM_SPEC_DOUBLE(property)->maximum);
  return G_IS_PARAM_SPEC_BOOLEAN(property)  ? "true, false"
         : G_IS_PARAM_SPEC_STRING(property) ? "text"
         : G_IS_PARAM_SPEC_ENUM(property)   ? "a choice"
                                            : "a fraction";
}

std::string row_of(GParamSpec* property) {
  const GValue* initial = g_param_spec_get_default_value(property);
  std::string meaning = cell(g_param_spec_get_blurb(property));
  std::string shown;
  if (G_IS_PARAM_SPEC_ENUM(property)) {
    auto* choices = G_PARAM_SPEC_ENUM(property)->enum_class;
    shown = g_enum_get_value(choices, g_value_get_enum(initial))->value_nick;
    for (const auto* value = choices->values; value->value_nick; ++value)
      meaning += cat("<br>`", value->value_nick, "`: ", cell(value->value_name));
  } else if (G_IS_PARAM_SPEC_STRING(property)) {
    shown = g_value_get_string(initial) ? g_value_get_string(initial) : "";
  } else {
    shown = G_IS_PARAM_SPEC_DOUBLE(property) ? exact(g_value_get_double(initial)) : adopt(gst_value_serialize(initial));
  }
  return cat("| `", property->name, "` | ", range_of(property), " | ", shown.empty() ? "none" : shown, " | ", meaning,
             " |\n");
}

std::string section_of(const std::string& name) {
  const gst::Ref<GstElement> element(GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(name.c_str(), nullptr))));
  std::string text =
      cat("\n## ", name, "\n\n", gst_element_get_metadata(element.get(), GST_ELEMENT_METADATA_DESCRIPTION), ".\n\n");
  for (const auto& [pad, verb] : {std::pair("sink", "Takes"), {"src", "Gives"}}) {
    GstPadTemplate* port = gst_element_get_pad_template(element.get(), pad);
    std::vector<std::string> types;
    for (guint index = 0; port && index < gst_caps_get_size(port->caps); ++index)
      types.push_back(cat('`', gst_structure_get_name(gst_caps_get_structure(port->caps, index)), '`'));
    if (port) text += cat("- ", verb, " ", join(types, " or "), ".\n");
  }
  text += "\n| Property | Values | Default | Meaning |\n|---|---|---|---|\n";
  for (GParamSpec* property : own_properties(element.get())) text += row_of(property);
  return text;
}

SPI_TEST(the_element_reference_is_that_of_the_built_plugins) {
  need_networks();
  g_unsetenv("GST_SPI_CAMERA_INTERFACES");  // for its default; no element is started here
  std::string text =
      "# Elements\n\n`./run reference` writes this page from the built plugins. A filter's or a sink's properties can "
      "change while it plays,\n"
      "and a source's only before it starts. Sources also have GStreamer's own, such as `num-buffers`, and filters "
      "have `qos`.\n";
  for (const auto& name : element_names()) text += section_of(name);
  const auto page = source_root / "docs/elements.md";
  if (g_getenv("SPI_WRITE_REFERENCE")) write_file(page, text, true);
  expect(read_text(page) == text, "docs/elements.md is out of date: run ./run reference");
}

/// A page's blocks of shell commands. No pipeline may stand outside them.
std::vector<std::string> commands_in(const Path& page) {
  std::vector<std::string> blocks;
  bool inside = false;
  const auto text = read_text(page);
  for (const auto line : lines_of(text)) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
      if (inside) blocks.emplace_back();
    } else if (inside) {
      blocks.back() += cat(line, "\n");
    } else if (line.find("src ") != std::string_view::npos) {
      expect(!std::regex_search(std::string(line), std::regex("src [^`|]*! ")) || line.starts_with('|'),
             cat(page.string(), ": this is not in an sh block: ", line));
    }
  }
  return blocks;
}

/// As a reader would, but with no window, the fake camera, and two steps of training.
void follow(const Path& page, const std::string& folder) {
  write_file("run", "#!/bin/sh\n[ \"$1\" != --system ] || shift\nexec \"$@\"\n", true);
  std::string script =
      cat("chmod +x run; ln -sf '", (source_root / "launch").string(), "' '", (source_root / "examples").string(),
          "' .\n", "mkdir -p ", folder, "; cd ", folder, "; export SINK=fakesink\n");
  for (const auto& block : commands_in(page))
    script += SPI_CAMERAS || block.find("camera-name") == std::string::npos ? block : "";
  for (const auto& [written, instead] : {std::pair("autovideosink", "fakesink num-buffers=2"),
                                         {"--minutes [0-9]+", "--steps 2"},
                                         {"dipsp !", "dipsp max-iterations=5 !"}})
    script = std::regex_replace(script, std::regex(written), instead);
  shell(script);
}

std::vector<NumberedFile> pages() {
  auto all = list_files((source_root / "docs").string(), std::array<std::string_view, 1>{".md"});
  all.push_back({source_root / "README.md", 0});
  return all;
}

SPI_TEST(the_tutorial_works_as_written) {
  follow(source_root / "docs/tutorial.md", "lab");
  // Its curves are those of a sheet at 45° and of the bare wall.
  const auto text = read_text("lab/curves.csv");
  int checked = 0;
  for (const auto line : lines_of(text)) {
    const auto cells = split(line, ",");
    if (cells[0] != "0" || cells[3] != "30") continue;
    const auto value = [&](int column) { return parse_number(cells[column]).value(); };
    if (cells[2] == "sheet") EXPECT(std::abs(value(9) - 0.94) < 0.06 && std::abs(value(10) - 45) < 2 && ++checked);
    if (cells[2] == "wall") EXPECT(std::abs(value(5) - 0.595) < 0.01 && value(12) < 0.02 && ++checked);
  }
  EXPECT(checked == 2);
}

SPI_TEST(every_command_in_the_docs_runs) {
  need_networks();
  // The user's own files, which the pages speak of.
  write_lenslet_rig();
  shell("mkdir raw new; head -c 7520256 /dev/zero >frames.raw");
  const std::string mosaic = "spisrc scene=ground-glass num-buffers=";
  run("spisrc instrument=rig.toml num-buffers=2 ! cubesink location=raw/%03d.png");
  run("spisrc instrument=rig.toml num-buffers=1 ! remap ! cubesink location=vendor.hdr");
  run(mosaic + "1 ! cubesink location=frame.png");
  run(mosaic + "4 training-location=shots ! cubesink location=new/%03d.png");
  for (const auto& page : pages()) {
    if (page.path.filename() == "tutorial.md") continue;
    const auto folder = page.path.stem().string() + ".page";
    shell(cat("mkdir ", folder, "; cp -r raw new shots frame* vendor.* rig.toml ", folder));
    std::filesystem::current_path(folder);
    follow(page.path, ".");
    std::filesystem::current_path("..");
  }
}

SPI_TEST(every_link_in_the_docs_leads_somewhere) {
  const std::regex link(R"(\]\(([^):#]+)[)#])");
  for (const auto& page : pages()) {
    const auto text = read_text(page.path);
    for (std::sregex_iterator found(text.begin(), text.end(), link), end; found != end; ++found)
      expect(exists(page.path.parent_path() / found->str(1)), cat(page.path.string(), " links to ", found->str(1)));
  }
}

}  // namespace
}  // namespace spi::test
