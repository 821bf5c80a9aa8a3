#include "safe_nvcc/rules/compatibility.hpp"

#include "testing.hpp"

namespace safe_nvcc::testing {

TEST_CASE("machine code stays in its generation, and plain PTX goes upwards") {
  const auto fits = [](std::string_view image, int gpu) {
    return fits_gpu(built_in_rules(), Image::from_nvcc_name(image).value(), {gpu});
  };
  CHECK(fits("sm_80", 89));
  CHECK_FALSE(fits("sm_86", 80));
  CHECK_FALSE(fits("sm_89", 90));
  CHECK_FALSE(fits("sm_72", 75));
  CHECK(fits("compute_35", 120));
  CHECK(fits("sm_100f", 103));
  CHECK_FALSE(fits("compute_100f", 120));
  CHECK_FALSE(fits("compute_90a", 100));
  CHECK_FALSE(fits("sm_120a", 121));
  CHECK_FALSE(fits("lto_80", 80));
  CHECK(fits("sm_150", 152));
}

TEST_CASE("the driver prefers machine code, and reads only PTX of its own age") {
  const BuiltImage ptx{{ImageKind::ptx, {{75}}}, PtxVersion(9, 2)};
  const BuiltImage sass{{ImageKind::sass, {{90}}}};
  const auto fit = [](const std::vector<BuiltImage>& images, const std::optional<Driver>& driver) {
    return judge(built_in_rules(), images, {90}, driver).fit;
  };
  const auto r580 = DriverVersion::parse("580.65");
  CHECK(fit({ptx, sass}, Driver{r580, {}}) == Fit::native);
  CHECK(fit({ptx}, Driver{r580, {}}) == Fit::ptx_too_new);
  CHECK(fit({ptx}, Driver{r580, CudaVersion(13, 2)}) == Fit::jit);
  CHECK(fit({ptx}, Driver{DriverVersion::parse("900"), {}}) == Fit::jit);
  CHECK(fit({ptx}, std::nullopt) == Fit::jit);
  CHECK(fit({}, std::nullopt) == Fit::no_image);
}

TEST_CASE("minor-version compatibility starts with CUDA 11") {
  const auto starts = [](std::string_view toolkit, std::string_view driver) {
    const Machine machine = machine_of(toolkit, "", driver);
    return driver_starts(built_in_rules(), machine.targets.driver.value(), machine.toolkit);
  };
  CHECK(starts("12.9", "525.60.13"));
  CHECK(starts("12.9", "525"));
  CHECK_FALSE(starts("12.9", "525.53"));
  CHECK_FALSE(starts("12.0", "520"));
  CHECK_FALSE(starts("10.2", "418"));
  CHECK(starts("6.5", "580"));
}

}  // namespace safe_nvcc::testing
