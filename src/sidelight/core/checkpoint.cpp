#include "sidelight/core/checkpoint.hpp"

#include <sys/file.h>

#include <fstream>

#include "sidelight/core/error.hpp"

namespace sidelight {

namespace fs = std::filesystem;

Checkpoint::Checkpoint(const fs::path& destination, const std::string& recipe)
    : output_(destination, true),
      log_path_(output_.temporary_path().parent_path() / "sidelight-log"),
      log_(std::fopen(log_path_.c_str(), "ae")) {
  const std::string folder = log_path_.parent_path().string();
  if (!log_ || ::flock(::fileno(log_.get()), LOCK_EX | LOCK_NB) != 0) {
    throw Error(folder, "is being written by another run, or is protected; wait for that run, or choose another name");
  }
  std::ifstream earlier(log_path_);
  std::string earlier_recipe;
  std::getline(earlier, earlier_recipe);
  // A line that was cut short lacks its full stop.
  for (std::string line; std::getline(earlier, line);) {
    if (line.ends_with('.')) inherited_.insert(std::strtoull(line.c_str(), nullptr, 10));
  }
  if (fs::is_empty(output_.temporary_path())) inherited_.clear();
  worth_keeping_ = !inherited_.empty();
  if (worth_keeping_ && earlier_recipe != recipe) {
    throw Error(folder,
                "holds unfinished work with other settings or inputs; finish that command, or delete the folder");
  }
  if (!worth_keeping_) fs::resize_file(log_path_, 0);
  log(worth_keeping_ ? "" : recipe);
}

Checkpoint::~Checkpoint() {
  if (worth_keeping_) return;
  std::error_code ignored;
  for (const fs::path& path : {output_.temporary_path(), log_path_, log_path_.parent_path()}) fs::remove(path, ignored);
}

void Checkpoint::finish(std::size_t part) {
  output_.sync();
  const std::scoped_lock lock(logging_);
  log(std::to_string(part) + ".");
  worth_keeping_ = true;
}

void Checkpoint::commit() {
  output_.commit();
  worth_keeping_ = false;
}

void Checkpoint::log(const std::string& line) {
  if (std::fputs((line + "\n").c_str(), log_.get()) < 0 || std::fflush(log_.get()) != 0) {
    throw Error(log_path_.string(), "cannot be written; free some space, and run the command again");
  }
}

}  // namespace sidelight
