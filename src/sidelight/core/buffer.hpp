#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

namespace sidelight {

// For a buffer that is written before it is read.
struct Unfilled {};

// Numbers that start as zeros and are aligned for vector loads.
template <typename T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(std::size_t size) : Buffer(size, Unfilled{}) { std::fill_n(data_.get(), size, T{}); }

  Buffer(std::size_t size, Unfilled /*tag*/) : size_(size) {
    // Training jumps between rows all over a large buffer, which with small pages costs a table walk for each.
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    const std::size_t alignment = size * sizeof(T) >= huge_page ? huge_page : 64;
    const std::size_t bytes = (size * sizeof(T) / alignment + 1) * alignment;
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
    if (alignment == huge_page) ::madvise(data_.get(), bytes, MADV_HUGEPAGE);
  }

  std::size_t size() const { return size_; }
  T* data() const { return data_.get(); }
  std::span<T> span() const { return {data_.get(), size_}; }
  T& operator[](std::size_t index) const { return data_.get()[index]; }

 private:
  struct Release {
    void operator()(T* data) const { std::free(data); }
  };

  std::unique_ptr<T, Release> data_;
  std::size_t size_ = 0;
};

}  // namespace sidelight
