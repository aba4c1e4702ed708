#include "sidelight/model/archive.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>
#include <cmath>
#include <highfive/highfive.hpp>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/model/packed.hpp"
#include "sidelight/traces/formats/hdf5.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"

namespace sidelight {
namespace {

struct Checksummed {
  static void apply(hid_t properties) { H5Pset_fletcher32(properties); }
};

// A file that is built in memory, so that a full disk cannot leave HDF5 with one that it is unable to close. Its bytes
// are taken as it closes, since HDF5 1.14 gives the image of an open file a wrong checksum.
struct InMemory {
  void apply(hid_t properties) const {
    H5Pset_fapl_core(properties, 1U << 20U, false);
    H5FD_file_image_callbacks_t callbacks{.image_free =
                                              [](void* bytes, H5FD_file_image_op_t, void* into) {
                                                std::string& own = *static_cast<std::string*>(into);
                                                std::copy_n(static_cast<const char*>(bytes), own.size(), own.data());
                                                return H5free_memory(bytes);
                                              },
                                          .udata_copy = [](void* into) { return into; },
                                          .udata_free = [](void*) { return 0; },
                                          .udata = image};
    H5Pset_file_image_callbacks(properties, &callbacks);
  }

  std::string* image;
};

std::string image_of(const std::string& name, const ArchiveKind& kind,
                     const std::function<Json(ArchiveWriter&)>& fill) {
  std::string image;
  HighFive::FileAccessProps access;
  access.add(InMemory{&image});
  // The first layout whose headers and indexes all have checksums.
  access.add(HighFive::FileVersionBounds(H5F_LIBVER_V110, H5F_LIBVER_V110));
  {
    HighFive::File file(name, HighFive::File::Truncate, access);
    hdf5::write_format(file, kind.name, kind.format_version);
    ArchiveWriter writer(file);
    const std::string manifest = to_text(fill(writer));
    writer.write("manifest", std::vector<std::uint8_t>(manifest.begin(), manifest.end()));
    file.flush();
    image.resize(std::max<ssize_t>(H5Fget_file_image(file.getId(), nullptr, 0), 0));
  }
  if (!image.starts_with("\x89HDF")) throw HighFive::FileException("no image");
  return image;
}

}  // namespace

template <typename T>
void ArchiveWriter::write(const std::string& path, const std::vector<T>& values) {
  if (arrays_ != nullptr) {
    (*arrays_)[path] = packed(values);
    return;
  }
  HighFive::DataSetCreateProps properties;
  properties.add(HighFive::Chunking{std::min<hsize_t>(values.size(), 1U << 20U)});
  properties.add(Checksummed{});
  file_->createDataSet<T>(path, HighFive::DataSpace(values.size()), properties).write_raw(values.data());
}

template <typename T>
std::vector<T> ArchiveReader::read(const std::string& path) const {
  if (arrays_ != nullptr) return unpacked<T>(arrays_->at(path));
  const HighFive::DataSet data = file_->getDataSet(path);
  if (data.getElementCount() > file_->getFileSize() / sizeof(T)) fail_damaged(path + " is larger than the file");
  auto values = data.read<std::vector<T>>();
  if (values.empty() || !std::ranges::all_of(values, [](T value) { return std::isfinite(value); })) {
    fail_damaged(path + " is empty or not finite");
  }
  return values;
}

#define SIDELIGHT_ARRAYS_OF(T)                                                   \
  template void ArchiveWriter::write(const std::string&, const std::vector<T>&); \
  template std::vector<T> ArchiveReader::read(const std::string&) const;
SIDELIGHT_ARRAYS_OF(float)
SIDELIGHT_ARRAYS_OF(double)
SIDELIGHT_ARRAYS_OF(std::int8_t)
SIDELIGHT_ARRAYS_OF(std::uint8_t)
SIDELIGHT_ARRAYS_OF(std::int32_t)
SIDELIGHT_ARRAYS_OF(std::uint32_t)
SIDELIGHT_ARRAYS_OF(std::uint64_t)

void ArchiveReader::fail_damaged(std::string_view detail) const {
  throw Error(file_ != nullptr ? file_->getName() : "a job",
              fmt::format("is a damaged {} ({}); copy it again, or repeat `{}`", kind_.name, detail, kind_.made_by));
}

void write_archive(AtomicFile& output, const ArchiveKind& kind, const std::function<Json(ArchiveWriter&)>& fill) {
  output.write(0, hdf5::guarded(output.destination().string(), "cannot be written", "free some memory",
                                [&] { return image_of(output.temporary_path().string() + "-image", kind, fill); }));
}

void save_archive(const std::filesystem::path& path, const ArchiveKind& kind,
                  const std::function<Json(ArchiveWriter&)>& fill) {
  AtomicFile output(path);
  write_archive(output, kind, fill);
  output.commit();
}

void load_archive(const std::filesystem::path& path, const ArchiveKind& kind,
                  const std::function<void(const Json& manifest, const ArchiveReader&)>& take) {
  const std::string name = InputFile(path).name();
  const Error other_kind(name, fmt::format("is not a Sidelight {}; make one with `{}`, and name it before the traces",
                                           kind.name, kind.made_by));
  if (!is_hdf5(path)) throw Error(other_kind);
  hdf5::reading(name, [&] {
    const HighFive::File file(name, HighFive::File::ReadOnly);
    if (!hdf5::has_format(file, kind.name, kind.format_version)) throw Error(other_kind);
    const ArchiveReader reader(file, kind);
    try {
      take(Json::parse(reader.read<std::uint8_t>("manifest")), reader);
    } catch (const Json::exception& failure) {
      reader.fail_damaged(failure.what());
    } catch (const UsageError& failure) {
      reader.fail_damaged(failure.what());
    }
  });
}

}  // namespace sidelight
