#include "sidelight/traces/formats/text_traces.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/byte_text.hpp"
#include "sidelight/traces/formats/cells.hpp"
#include "sidelight/traces/formats/text_layout.hpp"

namespace sidelight {
namespace {

class TextReader {
 public:
  TextReader(const InputFile& file, const ReadOptions& options)
      : file_(file.name()), layout_(find_layout(file, options)), spool_(file_) {
    const bool plain_rows = !layout_.timed && layout_.samples.size() > 1 && layout_.samples.back() + 1 == layout_.cells;
    ragged_ = plain_rows && options.samples && !options.transpose;
    row_.resize(ragged_ ? *options.samples : layout_.samples.size());
  }

  void add(std::size_t line, std::string_view text) {
    if (line < layout_.first_line || is_comment(text) || text == layout_.heading) return;
    split_cells(text, layout_.separator, cells_);
    if (cells_.size() != layout_.cells && !(ragged_ && cells_.size() > layout_.samples.front())) {
      throw Error(file_, fmt::format("line {} ('{:.20}') has {}, and others have {}; repair it, or crop or pad all to "
                                     "one length with --samples N",
                                     line, text, counted(cells_.size(), "value"), with_commas(layout_.cells)));
    }
    for (std::size_t i = 0; i < row_.size(); ++i) {
      const std::size_t column =
          i < layout_.samples.size() ? layout_.samples[i] : layout_.cells + i - layout_.samples.size();
      const std::string_view cell = cells_[std::min(column, cells_.size() - 1)];
      const std::optional<double> number = number_in(cell);
      if (!number)
        throw Error(file_, fmt::format("line {}, column {} has '{:.40}', which is not a number; repair it", line,
                                       column + 1, cell));
      row_[i] = *number;
      whole_ = whole_ && std::abs(*number) <= INT32_MAX && *number == static_cast<int>(*number);
      fits_int16_ &= *number >= INT16_MIN && *number <= INT16_MAX;
    }
    spool_.append(std::as_bytes(std::span(row_)));
    ++rows_;
    for (const auto& [name, columns] : layout_.fields) {
      std::string& value = fields_[name].emplace_back(line).text;
      for (std::size_t at = columns.first; at < std::min(columns.end(), cells_.size()); ++at)
        value.append(at > columns.first ? " " : "").append(cells_[at]);
    }
  }

  TraceFile finish() {
    const bool one_column = row_.size() == 1 && layout_.fields.empty() && !ragged_;
    if (one_column && rows_ % layout_.segments != 0)
      throw Error(file_, fmt::format("its {} do not make {} segments; export it again", counted(rows_, "value"),
                                     layout_.segments));
    TablePointer table =
        spool_.finish(one_column ? TableShape{layout_.segments, rows_ / layout_.segments, NumberType::float64}
                                 : TableShape{rows_, row_.size(), NumberType::float64});
    if (whole_) table = converted(table, fits_int16_ ? NumberType::int16 : NumberType::int32);
    const bool channels = layout_.timed && !one_column;
    TraceSet set(file_, channels ? transposed(table, file_) : table);
    for (const auto& [name, values] : fields_) set.add_field(name, field_of(name, values));
    if (channels)
      layout_.notes.emplace_back("A column of times runs beside the others, so each of those was taken for a trace.");
    return {.format = std::string(channels ? text_channels_format : "text"),
            .traces = std::move(set),
            .notes = layout_.notes};
  }

 private:
  Field field_of(const std::string& name, const std::vector<TextValue>& values) const {
    if (layout_.fields.at(name).count > 1 || name.starts_with("mask") || is_block(values.front().text)) {
      return {parse_bytes(file_, "line",
                          [&](const auto& take) {
                            for (const TextValue& value : values) take(value.line, value.text);
                          }),
              file_};
    }
    std::vector<std::string> texts(values.size());
    std::ranges::transform(values, texts.begin(), &TextValue::text);
    return text_field(file_, std::move(texts));
  }

  std::string file_;
  TextLayout layout_;
  Spool spool_;
  bool ragged_ = false;
  std::vector<std::string_view> cells_;
  std::vector<double> row_;
  std::size_t rows_ = 0;
  bool whole_ = true;
  bool fits_int16_ = true;
  std::map<std::string, std::vector<TextValue>> fields_;
};

}  // namespace

TraceFile open_text(const InputFile& file, const ReadOptions& options, const Runtime& runtime) {
  TextReader reader(file, options);
  std::size_t done = 0;
  each_line(file, [&](std::size_t line, std::string_view text) {
    if ((done + text.size()) >> 22U != done >> 22U) runtime.progress("Reading", done, file.size());
    done += text.size();
    reader.add(line, text);
    return true;
  });
  return reader.finish();
}

}  // namespace sidelight
