#include "base/text.hpp"
#include "common/caps.hpp"
#include "common/host.hpp"

namespace spi::gst {
namespace {

struct ElementType {
  Blueprint blueprint;
  Adapter adapter;
};

GQuark type_quark() { return g_quark_from_static_string("gst-spi-type"); }

void init_class(gpointer klass, gpointer data) noexcept {
  const auto& [blueprint, adapter] = *static_cast<const ElementType*>(data);
  auto* object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = [](GObject* object, guint id, const GValue* value, GParamSpec*) noexcept {
    Host::of(object).set_property(id - 1, value);
  };
  object_class->get_property = [](GObject* object, guint id, GValue* value, GParamSpec*) noexcept {
    Host::of(object).get_property(id - 1, value);
  };
  const auto flags = static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | adapter.mutability);
  for (guint index = 0; index < blueprint.properties.size(); ++index) {
    g_object_class_install_property(object_class, index + 1,
                                    blueprint.properties[index].make_spec(G_OBJECT_CLASS_NAME(klass), flags));
  }

  constexpr int most_threads = 1024;
  g_object_class_install_property(
      object_class, blueprint.properties.size() + 1,
      g_param_spec_int("n-threads", "n-threads", "The most threads to use; 0 takes OMP_NUM_THREADS, or else all cores",
                       0, most_threads, 0, flags));

  auto* element_class = GST_ELEMENT_CLASS(klass);
  const auto& about = blueprint.about;
  gst_element_class_set_static_metadata(element_class, about.title, adapter.classification, about.description,
                                        "The gst-spi contributors");
  const auto add_pad = [&](const char* name, GstPadDirection direction, const Port& port) {
    if (port.media.empty()) return;
    const auto caps = caps_of(port);
    GST_MINI_OBJECT_FLAG_SET(caps.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(element_class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
  };
  add_pad("sink", GST_PAD_SINK, about.input);
  add_pad("src", GST_PAD_SRC, about.output);
  adapter.init_class(element_class);
}

void init_instance(GTypeInstance* instance, gpointer) noexcept {
  const auto& [blueprint, adapter] =
      *static_cast<const ElementType*>(g_type_get_qdata(G_TYPE_FROM_INSTANCE(instance), type_quark()));
  g_object_set_qdata_full(G_OBJECT(instance), Host::quark(), adapter.make_host(GST_ELEMENT(instance), blueprint),
                          [](gpointer host) { delete static_cast<Host*>(host); });
}

}  // namespace

bool register_element(GstPlugin* plugin, Description describe) {
  auto blueprint = describe();
  const auto adapter = blueprint.about.input.media.empty()    ? source_adapter()
                       : blueprint.about.output.media.empty() ? sink_adapter()
                                                              : filter_adapter();
  GST_DEBUG_CATEGORY_INIT(blueprint.category, blueprint.about.name, 0, blueprint.about.title);
  auto* data = new ElementType{std::move(blueprint), adapter};  // lives as long as the type: for good
  GTypeQuery parent;
  g_type_query(adapter.parent, &parent);
  GTypeInfo info{};
  info.class_size = parent.class_size;
  info.class_init = init_class;
  info.class_data = data;
  info.instance_size = parent.instance_size;
  info.instance_init = init_instance;

  std::string_view element = data->blueprint.about.name;
  if (element.starts_with("spi")) element.remove_prefix(3);
  const auto name = "GstSpi" + camel_case(element);
  const GType type = g_type_register_static(adapter.parent, g_intern_string(name.c_str()), &info, GTypeFlags{});
  g_type_set_qdata(type, type_quark(), data);
  return gst_element_register(plugin, data->blueprint.about.name, GST_RANK_NONE, type) != FALSE;
}

}  // namespace spi::gst
