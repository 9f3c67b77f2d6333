// spisrc ! remap ! stokesdemod ! stokesprobe regions="red=70,180,20,20" location=curves.csv ! fakesink
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "measure/probe_report.hpp"

namespace spi::gst {
namespace {

struct ProbeSettings {
  std::string regions;
  std::string location;
  bool overwrite = false;
};

class StokesProbe : public With<Observer, ProbeSettings> {
 public:
  static About about() {
    return {"stokesprobe", "Stokes probe",
            "Passes Stokes cubes on, and gives each region's curves as CSV and bus messages", stokes_cubes,
            stokes_cubes};
  }

  static Properties<Settings> properties() {
    return Properties<Settings>()
        .add("regions", &Settings::regions,
             "Boxes as x,y,width,height in pixels, between semicolons and optionally named, as in "
             "\"sky=0,0,40,10;8,30,5,5\"; without it, the whole frame")
        .add("location", &Settings::location, "A CSV file to write, with a row for each frame, region and band")
        .add("overwrite", &Settings::overwrite, overwrite_blurb);
  }

  Format configure(const Format& input) override {
    regions_ = parse_regions(settings.regions, input.width, input.height);
    if (settings.location != location_) {
      file_.reset();
      if (!settings.location.empty()) check_writable(settings.location, settings.overwrite);
      location_ = settings.location;
    }
    context().log(cat("measures ", regions_.size(), " regions"));
    auto output = input;
    output.regions = settings.regions;
    return output;
  }

  void observe(const Frame& input) override {
    if (input.lost_errors()) context().warn(lost_error_bars);
    const auto measured = measure_regions(input, regions_);
    std::string rows;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const auto columns = columns_of(measured[index], input.format);
      if (!location_.empty() && !file_) file_.emplace(location_, csv_header(columns), settings.overwrite);
      if (file_) rows += csv_rows(input, regions_[index].name, columns);
      Fields fields(columns.begin(), columns.end());
      fields.insert({{"frame", input.stamp.number},
                     {"time_s", input.stamp.time ? static_cast<double>(*input.stamp.time) / 1e9 : NAN},
                     {"region", regions_[index].name},
                     {"wavelength_nm", input.format.wavelengths},
                     {"notes", remarks_on(input.format)}});
      context().post(fields);
    }
    if (file_) file_->append(rows);
  }

 private:
  std::vector<Region> regions_;
  std::string location_;
  std::optional<GrowingFile> file_;
};

const Registration<StokesProbe> stokesprobe_registration;

}  // namespace
}  // namespace spi::gst
