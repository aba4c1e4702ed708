#include "sidelight/sensor/uio.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "sidelight/core/error.hpp"

namespace sidelight::sensor {
namespace {

constexpr int mapped_bytes = 256;

}  // namespace

Uio::Uio(std::string path) : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDWR | O_SYNC | O_CLOEXEC)) {
  const auto fail = [&](const std::string& message) {
    ::close(descriptor_);
    throw Error(path_, message);
  };
  const auto cause = [] { return std::generic_category().message(errno); };
  if (descriptor_ < 0)
    fail("cannot be opened (" + cause() + "); look in /sys/class/uio for the sensor, and check its permissions");
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) fail("is in use; stop the other capture");
  // Reading past the end of a plain file would end the program.
  struct stat status{};
  if (::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < mapped_bytes)
    fail("is not a device; name one such as /dev/uio0");
  void* mapped = ::mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (mapped == MAP_FAILED) fail("cannot be mapped (" + cause() + "); name a UIO device, such as /dev/uio0");
  registers_ = static_cast<volatile std::uint32_t*>(mapped);
}

Uio::~Uio() {
  ::munmap(const_cast<std::uint32_t*>(registers_), mapped_bytes);
  ::close(descriptor_);
}

}  // namespace sidelight::sensor
