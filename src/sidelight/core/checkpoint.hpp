#pragma once

#include <mutex>
#include <set>
#include <string>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/input_file.hpp"

namespace sidelight {

// An output that is made in numbered parts, and whose finished parts outlive an interruption. Until commit() it lies in
// the folder DESTINATION.partial, beside a log of those parts.
class Checkpoint {
 public:
  // `recipe` is one line that tells this job from any other. Throws if the folder holds another job's work, or is in
  // use.
  Checkpoint(const std::filesystem::path& destination, const std::string& recipe);
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint();

  AtomicFile& output() { return output_; }
  // The parts that earlier runs finished.
  const std::set<std::size_t>& inherited() const { return inherited_; }
  // Notes that a part is written. Any thread may call it.
  void finish(std::size_t part);
  void commit();

 private:
  void log(const std::string& line);

  AtomicFile output_;
  std::filesystem::path log_path_;
  InputFile::Handle log_;
  std::mutex logging_;
  std::set<std::size_t> inherited_;
  bool worth_keeping_ = false;
};

}  // namespace sidelight
