#include "sidelight/model/model_file.hpp"

#include "sidelight/model/manifest.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

Model small_model() {
  const nn::Network network = nn::parse_network("conv(2,3) relu batchnorm dropout(0.1) maxpool(2)");
  const std::vector<float> parameters = normal_numbers(nn::Plan(network, 4, 2).parameters(), 1);
  const Predictor predictor{{Leakage::sbox_bit3, 7},
                            {{1e9 + 0.1, 2, 3, 4}, {0, 0.1, 0.2, 0.3}},
                            network,
                            {parameters, {{0.7, 0.6, 0.01}, {0.5, 0.65, 0.02}}, 1},
                            EffectivePrior({40, 50}),
                            {0x2B}};
  return {{"0.1.0", "naïve.trs", "", 90, 10, 16, {.seed = UINT64_MAX}, 2, {1, UINT64_MAX}}, {predictor}};
}

bool same(const Model& a, const Model& b) {
  const Predictor& first = a.predictors.front();
  const Predictor& second = b.predictors.front();
  return manifest_of(a) == manifest_of(b) && a.provenance.fingerprints == b.provenance.fingerprints &&
         first.trained.parameters == second.trained.parameters &&
         first.standardisation.mean() == second.standardisation.mean() &&
         first.standardisation.scale() == second.standardisation.scale();
}

TEST(ModelFile, ComesBackWhole) {
  const Folder folder;
  save_model(small_model(), folder / "model.h5");
  EXPECT_TRUE(same(load_model(folder / "model.h5"), small_model()));
}

TEST(ModelFile, NoChangedByteGivesAnotherModel) {
  const Folder folder;
  save_model(small_model(), folder / "model.h5");
  const std::string original = content_of(folder / "model.h5");
  std::size_t refused = 0;
  for (std::size_t at = 0; at < original.size(); at += 7) {
    std::string damaged = original;
    damaged[at] ^= 0x10;
    const auto path = folder / std::to_string(at);
    std::ofstream(path, std::ios::binary) << damaged;
    try {
      // Some bytes are padding.
      EXPECT_TRUE(same(load_model(path), small_model())) << "byte " << at;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace sidelight::test
