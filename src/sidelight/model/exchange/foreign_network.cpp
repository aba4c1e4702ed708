#include "sidelight/model/exchange/foreign_network.hpp"

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"

namespace sidelight::exchange {

ForeignNetwork read_network(const std::filesystem::path& path) {
  const InputFile file(path);
  if (file.read(0, std::min<std::size_t>(file.size(), 2)) == "PK") {
    throw Error(file.name(),
                "is an archive, as .keras and .pt files are; save the network with model.save(\"NAME.h5\") or "
                "torch.onnx.export");
  }
  return is_hdf5(path) ? read_keras(path) : read_onnx(path);
}

}  // namespace sidelight::exchange
