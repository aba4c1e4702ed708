#include "sidelight/traces/formats/series.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <charconv>
#include <set>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/flat_file.hpp"
#include "sidelight/traces/formats/companions.hpp"
#include "sidelight/traces/formats/text_traces.hpp"
#include "sidelight/traces/set_joiner.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view numerals = "0123456789";
constexpr std::array<std::string_view, 15> extensions{".trc", ".mat", ".npy", ".npz", ".trs", ".ets", ".h5", ".hdf5",
                                                      ".csv", ".tsv", ".txt", ".dat", ".bin", ".raw", ".zip"};

// A path in lower case with '#' for each run of digits, and those runs without their leading zeros.
struct Name {
  fs::path path;
  std::string shape{};
  std::vector<std::string> numbers{};
  // Sorts as people count.
  std::string order{};

  explicit Name(fs::path own) : path(std::move(own)) {
    const std::string text = lower_case((path.parent_path() / path.stem()).string());
    for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
      const bool number = numerals.find(text[at]) != std::string_view::npos;
      end = std::min(number ? text.find_first_not_of(numerals, at) : text.find_first_of(numerals, at), text.size());
      if (number) at = std::min(text.find_first_not_of('0', at), end - 1);
      const std::string part = text.substr(at, end - at);
      shape += number ? "#" : part;
      order += number ? fmt::format("{:03}{}", part.size(), part) : part;
      if (number) numbers.push_back(part);
    }
  }
};

std::vector<Name> in_order(std::vector<fs::path> paths, const fs::path& source) {
  if (paths.size() > max_files)
    throw Error(source.string(), fmt::format("has over {}; convert them in parts", counted(max_files, "file")));
  std::vector<Name> names(std::make_move_iterator(paths.begin()), std::make_move_iterator(paths.end()));
  std::ranges::sort(names, {}, [](const Name& name) { return std::tie(name.order, name.path.native()); });
  return names;
}

std::vector<fs::path> matches_of(const fs::path& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> release(&found, &globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE
  if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) != 0)
    throw Error(pattern.string(), "matches no file; check the pattern");
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

[[noreturn]] void fail_mixed(const fs::path& folder, const Name& first, const Name& second) {
  throw Error(folder.string(),
              fmt::format("has both '{}' and '{}', which may not be one capture; name the traces with a pattern in "
                          "quotes, such as '{}'",
                          first.path.filename().string(), second.path.filename().string(),
                          (folder / (first.path.stem().string().substr(
                                         0, first.path.stem().string().find_last_not_of("0123456789()") + 1) +
                                     "*"))
                                  .string() +
                              first.path.extension().string()));
}

// A scope saves C1-00001 beside C2-00001.
void check_one_channel(std::span<const Name> names, const fs::path& folder) {
  std::map<std::string, const Name*> by_last_number;
  const Name* twin = nullptr;
  for (const Name& name : names) {
    if (!name.numbers.empty() && !by_last_number.emplace(name.numbers.back(), &name).second) twin = &name;
  }
  if (twin == nullptr) return;
  const Name& first = *by_last_number.at(twin->numbers.back());
  // Dates and times repeat their last number too, but far more often or by chance.
  const bool in_sets = names.size() <= 8 * by_last_number.size() && 2 * names.size() >= 3 * by_last_number.size();
  if (first.numbers == twin->numbers || (in_sets && first.numbers.size() < 6)) fail_mixed(folder, first, *twin);
}

// The files of the commonest kind. Any other that could be a trace makes it unclear which are meant.
std::vector<Name> series_among(std::vector<Name> names, const fs::path& folder, Listing& listing) {
  const auto kind_of = [](const Name& name) {
    return std::pair(lower_case(name.path.extension().string()), name.shape);
  };
  std::map<std::pair<std::string, std::string>, std::size_t> counts;
  for (const Name& name : names) ++counts[kind_of(name)];
  const auto [kind, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  const auto others = std::ranges::stable_partition(names, [&](const Name& name) { return kind_of(name) == kind; });
  for (const Name& other : others) {
    const bool numbered = other.path.stem().string().find_first_of(numerals) != std::string::npos;
    const bool alike = kind_of(other).first == kind.first && (numbered || kind.second.starts_with(other.shape));
    if (count == 1 || alike || counts[kind_of(other)] == count) fail_mixed(folder, names.front(), other);
  }
  if (!others.empty()) {
    listing.notes.push_back(fmt::format("Passed over in the folder: {}{}.", others.front().path.filename().string(),
                                        others.size() > 1 ? " and " + counted(others.size() - 1, "other file") : ""));
  }
  names.erase(others.begin(), others.end());
  check_one_channel(names, folder);
  return names;
}

bool is_named_by_user(const fs::path& path, const ReadOptions& options) {
  return std::ranges::any_of(options.side_files, [&](const auto& side) {
    std::error_code absent;
    return side.second.filename() == path.filename() && fs::equivalent(side.second, path, absent);
  });
}

// NAME.FIELD.npy, which is opened with its traces.
bool is_companion(const fs::path& path) {
  return path.extension() == ".npy" && path.stem().has_extension() && !fs::exists(description_path(path)) &&
         fs::exists(description_path(path.parent_path() / path.stem()));
}

// As in `last_round_key` or `sbox_output`, unless the traces' name starts so too.
bool names_an_inner_value(const fs::path& folder, const std::string& stem) {
  constexpr std::array words{"round", "sbox", "s_box", "sub", "state", "mask", "expanded", "guess", "wrong"};
  const std::string prefix = stem.substr(0, stem.find_last_of("_.") + 1);
  return std::ranges::any_of(words, [&](const char* word) { return prefix.find(word) != std::string::npos; }) &&
         std::ranges::none_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
           return lower_case(entry.path().stem().string()).starts_with(prefix + "trace");
         });
}

std::string meaning_of(const std::string& stem, bool decrypts) {
  // ChipWhisperer puts a date before the name.
  const std::string last_word = standard_name(stem.substr(stem.find_last_of("_.") + 1));
  std::string meaning = is_cipher_field(last_word) || stem.ends_with("_traces") ? last_word : standard_name(stem);
  if (decrypts && meaning == "plaintext") return "ciphertext";
  if (decrypts && meaning == "ciphertext") return "plaintext";
  return meaning == "labels" ? "label" : meaning;
}

// A folder's entries, by what their names say.
struct Contents {
  std::vector<fs::path> projects;
  std::vector<fs::path> named_traces;
  std::vector<fs::path> others;
};

Contents contents_of(const fs::path& folder, const ReadOptions& options, Listing& listing) {
  Contents contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const std::string stem = lower_case(path.stem().string());
    const std::string extension = lower_case(path.extension().string());
    const std::string meaning = meaning_of(stem, options.decrypt);
    const bool readable = !entry.is_directory() && (options.raw || std::ranges::count(extensions, extension) > 0);
    if (stem.starts_with('.') || stem.starts_with("readme") || is_named_by_user(path, options) || is_companion(path))
      continue;
    if (readable && is_cipher_field(meaning) && names_an_inner_value(folder, stem)) {
      listing.notes.push_back(
          fmt::format("{0} was passed over; if it does hold the cipher's {1}s, give it with --{1}s.",
                      path.filename().string(), meaning));
    } else if (extension == ".cwp") {
      contents.projects.push_back(path);
    } else if (meaning == "traces" && (readable || entry.is_directory())) {
      contents.named_traces.push_back(path);
    } else if (readable && (is_cipher_field(meaning) || meaning == "label" || meaning == "masks")) {
      if (!options.side_files.contains(meaning) && !listing.side_files.emplace(meaning, path).second)
        throw Error(folder.string(), fmt::format("has two files of {0}s; choose one with --{0}s FILE", meaning));
    } else if (readable) {
      contents.others.push_back(path);
    }
  }
  return contents;
}

std::vector<Name> traces_in(fs::path folder, const ReadOptions& options, Listing& listing) {
  Contents contents = contents_of(folder, options, listing);
  if (contents.projects.empty() && contents.named_traces.size() == 1 &&
      fs::is_directory(contents.named_traces.front())) {
    folder = contents.named_traces.front();
    contents = contents_of(folder, options, listing);
  }
  std::vector<fs::path> paths = contents.projects.empty() ? contents.named_traces : contents.projects;
  // `trace.mat` may be the first of `trace (1).mat` and so on.
  const auto continues = [&](const fs::path& other) {
    return other.extension() == paths.front().extension() &&
           other.stem().string().starts_with(paths.front().stem().string()) &&
           other.stem().string().find_first_of(numerals) != std::string::npos;
  };
  if (paths.empty() || std::ranges::any_of(contents.others, continues))
    paths.insert(paths.end(), contents.others.begin(), contents.others.end());
  if (paths.empty())
    throw Error(folder.string(), "is a folder with no trace files; name a file, or a pattern in quotes");
  return series_among(in_order(std::move(paths), folder), folder, listing);
}

// The one run of digits that differs between the names.
std::vector<std::size_t> numbers_of(std::span<const fs::path> files) {
  const Name first(files.front());
  std::vector<std::size_t> numbers(files.size());
  std::optional<std::size_t> place;
  for (std::size_t i = files.size(); i-- > 0;) {
    const Name own(files[i]);
    if (own.shape != first.shape) return {};
    for (std::size_t at = 0; at < own.numbers.size(); ++at) {
      if (own.numbers[at] != first.numbers[at] && std::exchange(place, at).value_or(at) != at) return {};
    }
    if (!place) return {};
    const std::string& text = own.numbers[*place];
    std::from_chars(text.data(), text.data() + text.size(), numbers[i]);
  }
  return numbers;
}

void check_dispensable(const std::string& field, const std::string& lacking) {
  if (is_cipher_field(field))
    throw Error(
        lacking,
        fmt::format("lacks the {0}s that other files have; repair or remove it, or give them all with --{0}s FILE",
                    field));
  // Without these, a detector would be trained on its own test.
  if (lower_case(field) == "split" || lower_case(field) == "source")
    throw Error(lacking, fmt::format("lacks the field '{}' in the form that other files have; add it there", field));
}

}  // namespace

Listing list_files(const fs::path& path, const ReadOptions& options) {
  std::error_code absent;
  const bool is_pattern = !fs::exists(path, absent) && path.string().find_first_of("*?[") != std::string::npos;
  if (!is_pattern && !fs::is_directory(path, absent)) return {{path}};
  Listing listing;
  for (Name& name : is_pattern ? in_order(matches_of(path), path) : traces_in(path, options, listing)) {
    if (!is_named_by_user(name.path, options)) listing.files.push_back(std::move(name.path));
  }
  if (listing.files.empty()) throw Error(path.string(), "matches only side files; check the pattern");
  return listing;
}

TraceFile open_series(const std::string& name, std::span<const fs::path> files, const ReadOptions& options,
                      const Runtime& runtime) {
  SetJoiner joiner(name);
  std::optional<TraceFile> all;
  std::set<std::string> notes;
  const Runtime quiet{.stop_requested = runtime.stop_requested};
  for (std::size_t first = 0, batch = 8UL * runtime.threads; first < files.size(); first += batch) {
    runtime.progress("Reading files", first, files.size());
    std::vector<std::optional<TraceFile>> parts(std::min(batch, files.size() - first));
    parallel_for(runtime.threads, parts.size(),
                 [&](std::size_t i) { parts[i] = open_trace_file(files[first + i], options, quiet); });
    for (const std::optional<TraceFile>& opened : parts) {
      const TraceFile& part = opened.value();
      if (part.format == text_channels_format)
        throw Error(part.traces.file(), "has several channels; choose one by its heading or number with --array");
      if (options.side_files.empty()) part.traces.check_fields();
      joiner.add(part.attack_traces ? flattened(part) : part.traces);
      if (notes.size() < 5) notes.insert(part.notes.begin(), part.notes.end());
      if (!all) all = part;
      if (all->simulation.empty()) all->simulation = part.simulation;
    }
  }
  for (const auto& [field, lacking] : joiner.dropped()) {
    if (!options.side_files.contains(field)) check_dispensable(field, lacking);
    notes.insert(fmt::format("The field '{:.40}' was left out, since {} lacks it.", field, lacking));
  }
  TraceFile& joined = all.value();
  joined.format = fmt::format("{} of {}", counted(files.size(), "file"), joined.format);
  joined.traces = joiner.finish();
  joined.attack_traces.reset();
  joined.notes = {notes.begin(), notes.end()};
  joined.sources = {files.begin(), files.end()};
  if (joined.traces.size() == files.size()) joined.numbers = numbers_of(files);
  return joined;
}

}  // namespace sidelight
