#include "sidelight/report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <inja/inja.hpp>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/numeric/instruction_set.hpp"
#include "sidelight/report/assets.hpp"

namespace sidelight {
namespace {

// JSON that cannot end its script element, whatever a file was called.
std::string script_safe(const Json& document) {
  std::string safe;
  for (const char c : to_text(document)) safe += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return safe;
}

}  // namespace

std::string html_of(const Page& page) {
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_search_included_templates_in_files(false);
  templates.include_template("repeat", templates.parse(assets::repeat_section()));
  // By way of text, which makes every name valid UTF-8.
  const std::string body = templates.render(page.layout, inja::json::parse(to_text(page.values)));
  const std::size_t head_end = body.find("</head>");
  std::string html =
      fmt::format("{}<style>\n{}</style>\n{}<script type=\"application/json\" id=\"result\">{}</script>\n<script>",
                  body.substr(0, head_end), assets::style(), body.substr(head_end), script_safe(page.data));
  const std::string end = fmt::format("</script>\n<script>\n{}\n{}</script>\n", assets::plot_script(), page.script);
  // Each further copy of plotly would show in a short command's time.
  const std::string_view plotly = assets::plotly();
  html.reserve(html.size() + plotly.size() + end.size());
  html.append(plotly).append(end);
  return html;
}

void write_report(const Report& report, const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return write_atomically(path, to_text(report.document()) + "\n");
  if (extension != ".csv") return write_atomically(path, html_of(report.page()));
  std::string text;
  for (const std::vector<std::string>& row : report.csv()) text += fmt::format("{}\n", fmt::join(row, ","));
  write_atomically(path, text);
}

std::string inert_cell(std::string_view text) {
  const bool like_formula = !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

Json document_of(const RunRecord& run) {
  return {{"command", run.command}, {"sidelight_version", version},
          {"threads", run.threads}, {"memory_mb", run.memory >> 20U},
          {"device", run.device},   {"kernels", instruction_set_names.of(instruction_set())}};
}

std::string describe(const RunRecord& run) {
  return fmt::format("Sidelight {}, {}, {} kernels, {} MB for traces{}", version, counted(run.threads, "thread"),
                     instruction_set_names.of(instruction_set()), run.memory >> 20U,
                     run.device == "cpu" ? "" : ", networks on " + run.device);
}

}  // namespace sidelight
