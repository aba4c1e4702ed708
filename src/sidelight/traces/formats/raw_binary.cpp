#include "sidelight/traces/formats/raw_binary.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {

RawType parse_raw_type(std::string_view text) {
  std::string name = lower_case(text);
  const bool big = name.starts_with('>') || name.ends_with("be");
  if (name.ends_with("be") || name.ends_with("le")) name.resize(name.size() - 2);
  name = trimmed(name, "<>=|-_");
  const NumberType* named = number_type_names.find(name);
  const std::optional<NumberType> type = named != nullptr ? std::optional(*named) : numpy_type(name);
  if (!type) {
    throw UsageError(fmt::format("unknown number type '{}'; choose from {}, with 'be' after it for big-endian", text,
                                 number_type_names.list()));
  }
  return {*type, big ? std::endian::big : std::endian::little};
}

TraceFile open_raw_binary(const std::shared_ptr<const InputFile>& file, const ReadOptions& options) {
  const auto [type, byte_order] = options.raw.value();
  const std::size_t bytes = file->size() - std::min(options.skip, file->size());
  const std::size_t row_bytes =
      std::max<std::size_t>(options.samples.value_or(bytes / size_of(type)), 1) * size_of(type);
  if (bytes % row_bytes != 0) {
    throw Error(
        file->name(),
        fmt::format("its {} are {} of {} {}, with {} left over; check --dtype, --samples and --skip",
                    counted(bytes, "byte"), counted(bytes / row_bytes, "trace"), with_commas(row_bytes / size_of(type)),
                    number_type_names.of(type), with_commas(bytes % row_bytes)));
  }
  const TableShape shape{bytes / row_bytes, row_bytes / size_of(type), type};
  return {"raw", TraceSet(file->name(),
                          std::make_shared<RawTable>(file, shape, RawLayout{options.skip, row_bytes, byte_order}))};
}

}  // namespace sidelight
