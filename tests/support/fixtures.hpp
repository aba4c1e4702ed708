#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>
#include <vector>

#include "sidelight/traces/standardisation.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight::test {

// A folder that is removed with all that it holds.
class Folder {
 public:
  Folder() {
    std::string name = testing::TempDir() + "sidelight-XXXXXX";
    path_ = ::mkdtemp(name.data());
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::size_t entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_;
};

inline std::string content_of(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline std::vector<float> normal_numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> numbers(count);
  for (float& number : numbers) number = normal(random);
  return numbers;
}

inline std::vector<std::uint8_t> random_bytes(std::size_t count, unsigned seed, unsigned bound = 256) {
  std::mt19937 random(seed);
  std::vector<std::uint8_t> bytes(count);
  for (std::uint8_t& byte : bytes) byte = random() % bound;
  return bytes;
}

inline std::vector<std::uint32_t> first_rows(std::size_t count) {
  std::vector<std::uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

class MemoryTable final : public Table {
 public:
  explicit MemoryTable(const Rows& rows)
      : Table({rows.count, rows.width, rows.type}), bytes_(rows.data, rows.data + rows.count * rows.row_bytes()) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    std::memcpy(into.data(), &bytes_[first * shape().row_bytes()], count * shape().row_bytes());
    rows_read += count;
  }

  bool is_packed() const override { return packed; }

  bool packed = false;
  mutable std::atomic<std::size_t> rows_read = 0;

 private:
  std::vector<std::byte> bytes_;
};

inline TraceSet float_traces(const std::vector<float>& numbers, std::size_t samples) {
  return {"memory", std::make_shared<MemoryTable>(rows_of(numbers, samples))};
}

}  // namespace sidelight::test
