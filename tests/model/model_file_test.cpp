#include "sidelight/model/model_file.hpp"

#include "sidelight/model/manifest.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

Model small_model() {
  const nn::Network network = nn::parse_network("conv(2,3) relu batchnorm dropout(0.1) maxpool(2)");
  const std::vector<float> parameters = normal_numbers(nn::Plan(network, 4, 2).parameters(), 1);
  const Member member{"network",
                      Leakage::sbox_bit3,
                      true,
                      network,
                      {parameters, {{0.7, 0.6, 0.01}, {0.5, 0.65, 0.02}}, 1},
                      EffectivePrior({45, 45}),
                      0.7};
  const Target target{Leakage::sbox_bit3, 7};
  const Predictor predictor{target, {member}, EffectivePrior({40, 50}), {0x2B}, {{"network", 0.1, Fate::kept}}};
  const Alignment alignment{false, 1, 1e9, 0.3, {1, 2, 3, 4}, 0.5, {0, 1, 0}, Matrix::Identity(2, 4)};
  return {{"0.1.0", "naïve.trs", "", 90, 10, 16, {.seed = UINT64_MAX, .loss = nn::Loss::cer}, 2, {1, UINT64_MAX}},
          {{1e9 + 0.1, 2, 3, 4}, {0, 0.1, 0.2, 0.3}},
          AlignedInput{alignment, Standardisation::scaling(4, 0.25)},
          {predictor}};
}

bool same(const Model& a, const Model& b) {
  const auto arrays = [](const Model& model) {
    const auto& [alignment, standardisation] = model.aligned.value();
    return std::tie(model.provenance.fingerprints, model.predictors.front().members.front().trained.parameters,
                    model.standardisation.mean(), model.standardisation.scale(), standardisation.scale(),
                    alignment.reference, alignment.log_prior, alignment.patterns);
  };
  return manifest_of(a) == manifest_of(b) && arrays(a) == arrays(b);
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
