#include "sidelight/traces/formats/ets_writer.hpp"

#include "sidelight/traces/trace_file.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

TEST(EtsWriter, EveryTypeComesBackBitForBit) {
  const Folder folder;
  for (const auto& [name, type] : number_type_names.entries) {
    // Bytes below 64 never make a NaN.
    const std::vector<std::uint8_t> bytes = random_bytes(size_of(type) * 70, 1, 64);
    const std::vector<std::uint8_t> texts = random_bytes(160, 2);
    const Rows rows{std::as_bytes(std::span(bytes)).data(), type, 10, 7};
    EtsWriter writer(folder / "set.ets", {{10, 7, type}, {{"plaintext", {10, 16}}}, "by a test"});
    writer.append("traces", rows.slice(0, 3));
    writer.append("plaintext", rows_of(texts, 16));
    writer.append("traces", rows.slice(3, 7));
    writer.commit();

    const TraceFile file = open_traces(folder / "set.ets");
    std::vector<std::uint8_t> back(bytes.size());
    file.traces.read(0, 10, std::as_writable_bytes(std::span(back)));
    EXPECT_EQ(file.traces.type(), type);
    EXPECT_EQ(back, bytes) << name;
    EXPECT_EQ(file.traces.read_bytes("plaintext").bytes, texts);
    EXPECT_EQ(file.simulation, "by a test");
  }
}

TEST(EtsWriter, NeverLeavesASetWithMissingRows) {
  const Folder folder;
  {
    EtsWriter writer(folder / "set.ets", {{10, 4}});
    const std::vector<std::uint8_t> bytes(24);
    writer.append("traces", rows_of(bytes, 4));
    EXPECT_THROW(writer.append("traces", rows_of(bytes, 4)), Error);
    EXPECT_THROW(writer.commit(), Error);
  }
  EXPECT_EQ(folder.entries(), 0);
}

}  // namespace
}  // namespace sidelight::test
