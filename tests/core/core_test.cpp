#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/error.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

TEST(AtomicFile, LeavesTheOldFileUnlessCommitted) {
  const Folder folder;
  write_atomically(folder / "out", "old");
  {
    AtomicFile abandoned(folder / "out");
    abandoned.write(0, "new");
  }
  EXPECT_EQ(content_of(folder / "out"), "old");
  EXPECT_EQ(folder.entries(), 1);
}

// Stops with the first of a set in place and the last not, since a folder has taken the name of the second.
void commit_half(const Folder& folder, bool killed) {
  AtomicFile first(folder / "a \"first\" one");
  AtomicFile second(folder / "second");
  AtomicFile last(folder / "last");
  first.write(0, "ours");
  std::filesystem::create_directory(folder / "second");
  EXPECT_THROW(last.commit_after(std::array{&first, &second}), Error);
  std::filesystem::remove(folder / "second");
  if (killed) ::_exit(0);
}

void kill_half_way(const Folder& folder) {
  const pid_t child = ::fork();
  if (child == 0) commit_half(folder, true);
  ::waitpid(child, nullptr, 0);
  ASSERT_EQ(content_of(folder / "a \"first\" one"), "ours");
}

TEST(AtomicFile, ASetThatFailsLeavesNothing) {
  const Folder folder;
  commit_half(folder, false);
  EXPECT_EQ(folder.entries(), 0);
}

TEST(AtomicFile, TheNextRunClearsASetThatWasKilled) {
  const Folder folder;
  kill_half_way(folder);
  for (const char* name : {"last", "second"}) write_atomically(folder / name, "again");
  EXPECT_EQ(folder.entries(), 2);
}

TEST(AtomicFile, AFileThatWasReplacedAfterTheKillStays) {
  const Folder folder;
  kill_half_way(folder);
  write_atomically(folder / "a \"first\" one", "measured");
  write_atomically(folder / "last", "again");
  EXPECT_EQ(content_of(folder / "a \"first\" one"), "measured");
}

TEST(AtomicFile, AWholeSetOutlastsALaterRunThatFails) {
  const Folder folder;
  AtomicFile first(folder / "first");
  AtomicFile(folder / "last").commit_after(std::array{&first});
  {
    const AtomicFile abandoned(folder / "last");
  }
  EXPECT_EQ(folder.entries(), 2);
}

TEST(AtomicFile, WritesThroughALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  const Folder folder;
  write_atomically(folder / "real", "old");
  fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(folder / "real", folder / "link");
  write_atomically(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(content_of(folder / "real"), "new");
  EXPECT_EQ(fs::status(folder / "real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Parallel, SharesCoverEachItemOnce) {
  for (const std::size_t count : {1, 2, 7, 100}) {
    std::vector<int> visits(count);
    parallel_shares(3, count, [&](Share share) {
      for (std::size_t i = share.first; i < share.last; ++i) ++visits[i];
    });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST(Parallel, AFailureReachesTheCaller) {
  const auto fail_once = [](std::size_t i) {
    if (i == 5) throw Error("five");
  };
  EXPECT_THROW(parallel_for(2, 10, fail_once), Error);
}

TEST(Random, EveryOrderIsEquallyLikely) {
  std::map<std::vector<std::uint32_t>, double> counts;
  for (std::uint64_t index = 0; index < 24'000; ++index) {
    std::vector<std::uint32_t> items = first_rows(4);
    Random(0, Stream::shuffle, index).shuffle(std::span(items), 4);
    ++counts[items];
  }
  double chi_square = 0;
  for (const auto& [order, count] : counts) chi_square += (count - 1000) * (count - 1000) / 1000;
  EXPECT_EQ(counts.size(), 24);
  EXPECT_LT(chi_square, 49.7);  // the 99.9% point for 23 degrees of freedom
}

}  // namespace
}  // namespace sidelight::test
