#pragma once

#include <map>

#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {

class ZipArchive {
 public:
  explicit ZipArchive(std::string file);

  const std::string& file() const { return file_; }
  // The members' paths, with their places.
  const std::map<std::string, std::size_t>& members() const { return members_; }

  // Up to so many bytes from its start.
  std::string read(const std::string& member, std::size_t most) const;
  // It is unpacked when its values are first read.
  NpySource array(const std::string& member) const;

 private:
  struct Handle;

  std::string file_;
  std::shared_ptr<Handle> handle_;
  std::map<std::string, std::size_t> members_;
};

}  // namespace sidelight
