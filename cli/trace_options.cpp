#include "trace_options.hpp"

#include <set>

namespace sidelight::cli {
namespace {

std::pair<std::string, std::filesystem::path> named_file(const std::string& option, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    throw UsageError(fmt::format("{} cannot be '{}'; write NAME=FILE", option, text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

CLI::Option* add_side_file(Options& options, const std::string& field, const std::string& help, ReadOptions& reading) {
  return options.text("--" + field + "s", "FILE", help, [&reading, field](const std::string& path) {
    if (path.empty()) throw UsageError("--" + field + "s is empty; name a file");
    reading.side_files[field] = path;
  });
}

}  // namespace

std::vector<std::size_t> parse_bytes(const std::string& text) {
  if (lower_case(text) == "all") return ProfileOptions{}.bytes;
  std::set<std::size_t> bytes;
  for (const std::string& item : CLI::detail::split(text, ',')) {
    const std::size_t dash = item.find('-', 1);
    const auto first =
        parse_number<std::size_t>("--byte", CLI::detail::trim_copy(item.substr(0, dash)), 0, aes::block_bytes - 1);
    const std::size_t last =
        dash == std::string::npos
            ? first
            : parse_number("--byte", CLI::detail::trim_copy(item.substr(dash + 1)), first, aes::block_bytes - 1);
    for (std::size_t byte = first; byte <= last; ++byte) bytes.insert(byte);
  }
  return {bytes.begin(), bytes.end()};
}

void add_reading(Options& options, ReadOptions& reading) {
  options.heading("UNUSUAL FILES");
  options.text("--array", "NAME", "The array or column with the traces",
               [&](const std::string& name) { reading.array = name; });
  options.flag("--transpose", "Each trace is a column", reading.transpose);
  options.text("--dtype", "TYPE", "Bare samples, such as int8, int16 or float32be",
               [&](const std::string& name) { reading.raw = parse_raw_type(name); });
  options.count("--samples", "The length of bare traces; others are cropped or padded to it", reading.samples, 1,
                max_samples);
  options.count("--skip", "Bytes before bare samples [0]", reading.skip, 0, SIZE_MAX / 2);
}

void add_traces(Options& options, TraceInput& input) {
  options.path("TRACES", " ", traces_help, input.file)->required();
  add_reading(options, input.reading);
  options.heading("TRACES");
  add_side_file(options, "plaintext", "One for each trace, as hex, numbers, npy or MAT", input.reading);
  add_side_file(options, "ciphertext", "Likewise", input.reading);
  CLI::Option* keys = add_side_file(options, "key", "Cipher keys, likewise", input.reading);
  options
      .text("--key", "HEX", "The cipher key, if the file lacks it",
            [&](const std::string& hex) { input.key = aes::parse_key(hex); })
      ->excludes(keys);
  options.texts("--field", "NAME=FILE", "Another field of bytes, such as masks", [&](const std::string& text) {
    const auto [name, path] = named_file("--field", text);
    input.reading.side_files[standard_name(name)] = path;
  });
  options.flag("--decrypt", "The device decrypts, so the file's input is the ciphertext", input.reading.decrypt);
}

void add_labels(Options& options, TraceInput& input, const std::string& help) {
  add_side_file(options, "label", help, input.reading);
}

void add_transform(Options& options, Transforms& transforms) {
  options.texts(
      "--transform", "TEXT",
      "Steps such as 'lowpass(0.1) pca(20)': window, average, resample, lowpass, highpass, bandpass, bandstop, smooth, "
      "scale, standardise, normalise, abs, pca, poi, square, products, align, elastic",
      [&](const std::string& text) { std::ranges::move(parse_transforms(text), std::back_inserter(transforms)); });
}

void add_transforms(Options& options, Transforms& transforms) {
  options.heading("TRANSFORMS");
  // Options take effect in the order in which they are added, so the window comes first.
  options.text("--window", "A:B", "Keep samples A to B - 1, or several such with commas, before any transform",
               [&](const std::string& text) { transforms = parse_transforms("window(" + text + ")"); });
  add_transform(options, transforms);
}

void add_aim(Options& options, Aim& aim, const std::string& by_default) {
  options.heading("TARGET");
  options.text("--byte", "N|all", "Key bytes, such as 2, 0,5 or 2-15 [all]",
               [&](const std::string& text) { aim.bytes = parse_bytes(text); });
  CLI::Option* leakage = options.text(
      "--leakage", "NAME", "What the device leaks: " + leakage_names.list() + Options::by_default(by_default),
      [&](const std::string& name) { aim.leakage = leakage_names.parse(name); });
  options
      .texts("--target", "TEXT", "Or an expression, such as 'hw(sbox(plaintext[i] ^ key[i]) ^ masks[15])'",
             [&](const std::string& text) { aim.targets.push_back(text); })
      ->excludes(leakage);
  options.texts("--table", "NAME=FILE", "A table of bytes that expressions may use",
                [&](const std::string& text) { aim.tables.insert(named_file("--table", text)); });
}

void add_masks(Options& options, Aim& aim) {
  options.texts("--mask", "TEXT", "A mask on the target, such as 'masks[15]'; the shares are then taken apart",
                [&](const std::string& text) { aim.masks.push_back(text); });
}

void add_aligning(Options& options, Request& request) {
  options.heading("ALIGNMENT");
  CLI::Option* reference =
      options.text("--reference", "A:B", "The samples of the first trace to find in the others [found]",
                   [&](const std::string& text) { request.aligning.ranges = {parse_range(text)}; });
  options
      .flag("--elastic", "Give each 16 samples their own shift, for random delays or a drifting clock", request.elastic)
      ->excludes(reference);
  options.text("--max-shift", "N", "The largest shift [a third of the trace; elastic 600]",
               [&](const std::string& text) {
                 request.aligning.numbers = {
                     static_cast<double>(parse_number<std::size_t>("--max-shift", text, 1, max_samples - 1))};
               });
}

}  // namespace sidelight::cli
