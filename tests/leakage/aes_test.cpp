#include "sidelight/leakage/target.hpp"
#include "support/fixtures.hpp"

namespace sidelight::aes {
namespace {

TEST(Aes, EncryptsTheExamplesOfFips197) {
  const auto plaintext = parse_key("00112233445566778899aabbccddeeff");
  const auto key = parse_key("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
  EXPECT_EQ(to_hex(encrypt(round_keys(std::span(key).first(16)), plaintext)), "69c4e0d86a7b0430d8cdb78070b4c55a");
  EXPECT_EQ(to_hex(encrypt(round_keys(std::span(key).first(24)), plaintext)), "dda97ca4864cdfe06eaf70a0ec0d7191");
  EXPECT_EQ(to_hex(encrypt(round_keys(key), plaintext)), "8ea2b7ca516745bfeafc49904b496089");
}

TEST(Aes, RunsTheKeyScheduleBothWays) {
  const Block last = round_keys(parse_key("2b7e151628aed2a6abf7158809cf4f3c")).back();
  EXPECT_EQ(to_hex(last), "d014f9a8c9ee2589e13f0cc8b6630ca6");
  EXPECT_EQ(to_hex(key_from_last_round(last)), "2b7e151628aed2a6abf7158809cf4f3c");
}

TEST(Aes, ReadsKeysAsPeopleTypeThem) {
  for (const char* text :
       {"2B7E151628AED2A6ABF7158809CF4F3C", " 0x2b7e151628aed2a6abf7158809cf4f3c\r\n",
        "2b7e1516-28aed2a6-abf71588-09cf4f3c", "2b 7e 15 16 28 ae d2 a6 ab f7 15 88 09 cf 4f 3c",
        "2b:7e:15:16:28:ae:d2:a6:ab:f7:15:88:09:cf:4f:3c",
        "{0x2b, 0x7e, 0x15, 0x16, 0x28, 0xae, 0xd2, 0xa6, 0xab, 0xf7, 0x15, 0x88, 0x9, 0xcf, 0x4f, 0x3c}"}) {
    EXPECT_EQ(to_hex(parse_key(text)), "2b7e151628aed2a6abf7158809cf4f3c") << text;
  }
  for (const char* text :
       {"", "2b7e", "2b7e151628aed2a6abf7158809cf4f3", "2b7e151628aed2a6abf7158809cf4f3g", "[43, 126, 21, 22]"}) {
    EXPECT_THROW(parse_key(text), UsageError) << text;
  }
}

// The cipher example of FIPS 197, appendix B.
TEST(Target, LabelsAreTheCiphersOwnValues) {
  const auto key = parse_key("2b7e151628aed2a6abf7158809cf4f3c");
  const auto plaintext = parse_key("3243f6a8885a308d313198a2e0370734");
  const auto first_in = parse_key("193de3bea0f4e22b9ac68d2ae9f84808");
  const auto first_out = parse_key("d42711aee0bf98f1b8b45de51e415230");
  const auto last_in = parse_key("eb40f21e592e38848ba113e71bc342d2");
  const auto ciphertext = parse_key("3925841d02dc09fbdc118597196a0b32");
  const auto weight = [](std::uint8_t value) { return std::popcount(value); };
  for (std::size_t byte = 0; byte < 16; ++byte) {
    const std::size_t from = std::array{0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11}[byte];
    for (const auto& [leakage, expected] :
         std::vector<std::pair<Leakage, int>>{{Leakage::sbox_id, first_out[byte]},
                                              {Leakage::sbox_hw, weight(first_out[byte])},
                                              {Leakage::sbox_hd, weight(first_out[byte] ^ first_in[byte])},
                                              {Leakage::sbox_bit0, first_out[byte] % 2},
                                              {Leakage::sbox_bit7, first_out[byte] / 128},
                                              {Leakage::last_round_id, last_in[from]},
                                              {Leakage::last_round_hd, weight(last_in[from] ^ ciphertext[from])}}) {
      const Target target{leakage, byte};
      const auto& text = round_of(leakage) == Round::last ? ciphertext : plaintext;
      const std::uint8_t key_byte = attacked_round_key(round_of(leakage), key)[byte];
      EXPECT_EQ(target.label(text, key_byte), expected);
      EXPECT_EQ(target.labels(text)[key_byte], expected);
    }
  }
}

TEST(Target, OnlyWeightsOfBijectionsAreBinomial) {
  std::vector<double> binomial{1, 8, 28, 56, 70, 56, 28, 8, 1};
  for (double& share : binomial) share /= 256;
  EXPECT_EQ(Target{Leakage::sbox_hw}.natural_prior(), binomial);
  EXPECT_EQ((Target{Leakage::last_round_hd, 4}.natural_prior()), binomial);
  // The S-box has no fixed point, and none that is its own complement.
  EXPECT_EQ(Target{Leakage::sbox_hd}.natural_prior().front(), 0);
  EXPECT_EQ(Target{Leakage::sbox_hd}.natural_prior().back(), 0);
}

}  // namespace
}  // namespace sidelight::aes
