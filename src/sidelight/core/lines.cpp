#include "sidelight/core/lines.hpp"

#include <algorithm>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

constexpr std::size_t longest_line = std::size_t{256} << 20U;

}  // namespace

void each_line(const InputFile& file, const LineVisitor& visit) {
  std::size_t line = 1;
  std::size_t piece = 64U << 10U;
  for (std::size_t at = file.read(0, std::min<std::size_t>(file.size(), 3)) == byte_order_mark ? 3 : 0;
       at < file.size();) {
    const std::string content = file.read(at, std::min(piece, file.size() - at));
    if (content.find('\0') != std::string::npos)
      throw Error(file.name(), "is not plain text (it may be UTF-16); save it as UTF-8");
    const bool last = at + content.size() == file.size();
    std::string_view rest = content;
    for (std::size_t feed = 0; !rest.empty(); ++line) {
      if (const std::size_t done = content.size() - rest.size(); feed <= done) feed = content.find('\n', done);
      std::string_view text = rest.substr(0, feed - (content.size() - rest.size()));
      text = text.substr(0, text.find('\r'));
      // A line feed may yet follow a return.
      if (!last && text.size() + 1 >= rest.size()) break;
      // Two quotes alone are how a missing value is written.
      if ((text == "\"\"" || !trimmed(text, " \t,;\"").empty()) && !visit(line, text)) return;
      rest.remove_prefix(std::min(text.size() + (rest.substr(text.size()).starts_with("\r\n") ? 2 : 1), rest.size()));
    }
    at += content.size() - rest.size();
    if (rest.size() >= longest_line)
      throw Error(file.name(), "has a line of over 256 MB; put each sample on a line of its own, or save it as npy");
    piece = std::max(std::min<std::size_t>(2 * piece, 1U << 20U), 2 * rest.size());
  }
}

bool is_text(const InputFile& file) {
  return std::ranges::none_of(file.read(0, std::min<std::size_t>(file.size(), 4096)),
                              [](unsigned char c) { return c < ' ' && c != '\t' && c != '\r' && c != '\n'; });
}

}  // namespace sidelight
