#include "sidelight/traces/formats/text_traces.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/number_text.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/byte_text.hpp"
#include "sidelight/traces/formats/cells.hpp"
#include "sidelight/traces/formats/text_layout.hpp"

namespace sidelight {
namespace {

constexpr std::size_t numbers_in_block = 16'384;

// Lines that one thread turns into numbers.
struct TextBlock {
  std::string text{};
  // The number of each line, and where it ends in the text.
  std::vector<std::pair<std::size_t, std::size_t>> lines{};
  std::vector<double> numbers{};
  std::map<std::string, std::vector<TextValue>> fields{};
  bool whole = true;
  bool fits_int16 = true;
  std::exception_ptr failure{};
};

class TextReader {
 public:
  TextReader(const InputFile& file, const ReadOptions& options, int threads)
      : file_(file.name()), layout_(find_layout(file, options)), spool_(file_), threads_(threads) {
    const bool plain_rows = !layout_.timed && layout_.samples.size() > 1 && layout_.samples.back() + 1 == layout_.cells;
    ragged_ = plain_rows && options.samples && !options.transpose;
    width_ = ragged_ ? *options.samples : layout_.samples.size();
  }

  void add(std::size_t line, std::string_view text) {
    if (line < layout_.first_line || is_comment(text) || text == layout_.heading) return;
    if (blocks_.empty() || blocks_.back().lines.size() * width_ >= numbers_in_block ||
        blocks_.back().text.size() >= 16 * numbers_in_block) {
      if (std::ssize(blocks_) == 4L * threads_) empty_blocks();
      blocks_.emplace_back();
    }
    TextBlock& block = blocks_.back();
    block.lines.emplace_back(line, block.text.append(text).size());
  }

  TraceFile finish() {
    empty_blocks();
    const bool one_column = width_ == 1 && layout_.fields.empty() && !ragged_;
    if (one_column && rows_ % layout_.segments != 0)
      throw Error(file_, fmt::format("its {} do not make {} segments; export it again", counted(rows_, "value"),
                                     layout_.segments));
    TablePointer table =
        spool_.finish(one_column ? TableShape{layout_.segments, rows_ / layout_.segments, NumberType::float64}
                                 : TableShape{rows_, width_, NumberType::float64});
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
  double value_of(std::string_view cell, std::size_t line, std::size_t column) const {
    // The usual case is inlined, since a call that returns an optional takes as long as the parsing.
    if (const std::optional<double> plain = exact_number<double>(cell)) return *plain;
    if (const std::optional<double> number = number_in(cell)) return *number;
    throw Error(file_, fmt::format("line {}, column {} has '{:.40}', which is not a number; repair it", line,
                                   column + 1, cell));
  }

  void parse(std::size_t line, std::string_view text, std::vector<std::string_view>& cells, TextBlock& block) const {
    split_cells(text, layout_.separator, cells);
    if (cells.size() != layout_.cells && !(ragged_ && cells.size() > layout_.samples.front())) {
      throw Error(file_, fmt::format("line {} ('{:.20}') has {}, and others have {}; repair it, or crop or pad all to "
                                     "one length with --samples N",
                                     line, text, counted(cells.size(), "value"), with_commas(layout_.cells)));
    }
    for (std::size_t i = 0; i < width_; ++i) {
      const std::size_t column =
          i < layout_.samples.size() ? layout_.samples[i] : layout_.cells + i - layout_.samples.size();
      const std::string_view cell = cells[std::min(column, cells.size() - 1)];
      const double number = value_of(cell, line, column);
      block.numbers.push_back(number);
      block.whole = block.whole && std::abs(number) <= INT32_MAX && number == static_cast<int>(number);
      block.fits_int16 &= number >= INT16_MIN && number <= INT16_MAX;
    }
    for (const auto& [name, columns] : layout_.fields) {
      std::string& value = block.fields[name].emplace_back(line).text;
      for (std::size_t at = columns.first; at < std::min(columns.end(), cells.size()); ++at)
        value.append(at > columns.first ? " " : "").append(cells[at]);
    }
  }

  // A failure waits for its turn, so that the first bad line is the one named.
  void parse(TextBlock& block) const try {
    std::vector<std::string_view> cells;
    block.numbers.reserve(block.lines.size() * width_);
    for (std::size_t start = 0; const auto& [line, end] : block.lines) {
      parse(line, std::string_view(block.text).substr(start, end - start), cells, block);
      start = end;
    }
  } catch (const Error&) {
    block.failure = std::current_exception();
  }

  void empty_blocks() {
    parallel_for(threads_, blocks_.size(), [&](std::size_t i) {
      // Moved out, since neighbours would share a cache line.
      TextBlock own = std::move(blocks_[i]);
      parse(own);
      blocks_[i] = std::move(own);
    });
    for (TextBlock& block : blocks_) {
      if (block.failure) std::rethrow_exception(block.failure);
      spool_.append(std::as_bytes(std::span(block.numbers)));
      rows_ += block.lines.size();
      whole_ &= block.whole;
      fits_int16_ &= block.fits_int16;
      for (auto& [name, values] : block.fields) std::ranges::move(values, std::back_inserter(fields_[name]));
    }
    blocks_.clear();
  }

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
  int threads_;
  bool ragged_ = false;
  std::size_t width_ = 0;
  std::vector<TextBlock> blocks_;
  std::size_t rows_ = 0;
  bool whole_ = true;
  bool fits_int16_ = true;
  std::map<std::string, std::vector<TextValue>> fields_;
};

}  // namespace

TraceFile open_text(const InputFile& file, const ReadOptions& options, const Runtime& runtime) {
  TextReader reader(file, options, runtime.threads);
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
