#include "sidelight/report/assets.hpp"

// The assembler takes in each file whole; as an array in C++, plotly's 5 MB would be slow to compile.
#define SIDELIGHT_EMBED(name, file)                                                             \
  asm(".pushsection .rodata\nsidelight_" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char sidelight_##name[];                       \
  std::string_view sidelight::assets::name() { return sidelight_##name; }

// NOLINTBEGIN(modernize-avoid-c-arrays)
SIDELIGHT_EMBED(evaluation_page, "evaluation.html")
SIDELIGHT_EMBED(evaluation_script, "evaluation.js")
SIDELIGHT_EMBED(guard_page, "guard.html")
SIDELIGHT_EMBED(guard_script, "guard.js")
SIDELIGHT_EMBED(explanation_page, "explanation.html")
SIDELIGHT_EMBED(explanation_script, "explanation.js")
SIDELIGHT_EMBED(sheet_page, "sheet.html")
SIDELIGHT_EMBED(sheet_script, "sheet.js")
SIDELIGHT_EMBED(study_page, "study.html")
SIDELIGHT_EMBED(study_script, "study.js")
SIDELIGHT_EMBED(guard_study_script, "guard-study.js")
SIDELIGHT_EMBED(repeat_section, "repeat.html")
SIDELIGHT_EMBED(plot_script, "plot.js")
SIDELIGHT_EMBED(style, "style.css")
SIDELIGHT_EMBED(plotly, "plotly.min.js")
// NOLINTEND(modernize-avoid-c-arrays)
