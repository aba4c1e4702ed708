#include "sidelight/workflow/aim.hpp"

#include <fmt/format.h>

#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/leakage/field_values.hpp"
#include "sidelight/traces/side_files.hpp"

namespace sidelight {
namespace {

Expression::Tables tables_of(const Aim& aim) {
  Expression::Tables tables;
  for (const auto& [name, path] : aim.tables) tables[name] = read_byte_list(path);
  return tables;
}

std::vector<Expression> targets_of(const Aim& aim, const Expression::Tables& tables) {
  std::vector<Expression> targets;
  targets.reserve(aim.targets.size());
  for (const std::string& text : aim.targets) targets.push_back({text, tables});
  if (targets.empty()) targets.push_back(aim.leakage.value_or(Leakage::sbox_id).expression());
  return targets;
}

// The masks, then the masked target.
std::vector<Expression> shares_of(const Expression& target, const Aim& aim, const Expression::Tables& tables,
                                  std::size_t byte) {
  std::vector<Expression> shares;
  Expression masked{"(" + target.text + ")", tables};
  for (const std::string& mask : aim.masks) {
    const Formula formula(shares.emplace_back(mask, tables), byte);
    if (!formula.key_inputs().empty() || formula.highest() != 255 || Formula(target, byte).highest() != 255) {
      throw UsageError(fmt::format(
          "'{}' cannot mask '{}'; both must be whole bytes, as with --leakage sbox-id, and a mask may not read the key",
          mask, target.text));
    }
    masked.text += mask.find('|') == std::string::npos ? " ^ " + mask : " ^ (" + mask + ")";
  }
  if (!shares.empty()) shares.push_back(masked);
  return shares;
}

// Empty for an expression without `i` that does not read just one key byte.
std::vector<std::size_t> bytes_of(const Expression& expression, const Aim& aim) {
  if (expression.has_index()) return aim.bytes.value_or(ProfileOptions{}.bytes);
  const Formula formula(expression, 0);
  const std::vector<std::size_t> keys = formula.key_inputs();
  if (keys.size() != 1) return {};
  const std::size_t byte = formula.inputs()[keys.front()].index.value_or(0);
  if (aim.bytes && std::ranges::count(*aim.bytes, byte) == 0)
    throw UsageError(fmt::format("the target '{}' reads key byte {}; write i for the byte, or leave out --byte",
                                 expression.text, byte));
  return {byte};
}

}  // namespace

void AimedFormulas::add(const std::string& name, const Expression& expression, const Aim& aim) {
  const std::vector<std::size_t> own = bytes_of(expression, aim);
  for (std::size_t i = 0; i < std::max<std::size_t>(own.size(), 1); ++i) {
    names.push_back(name);
    formulas.emplace_back(expression,
                          bytes.emplace_back(own.empty() ? std::nullopt : std::optional(own[i])).value_or(0));
  }
}

AimedFormulas formulas_of(const Aim& aim) {
  AimedFormulas aimed;
  const Expression::Tables tables = tables_of(aim);
  for (const Expression& target : targets_of(aim, tables)) {
    aimed.add(aim.targets.empty() ? aim.leakage.value_or(Leakage::sbox_id).name() : target.text, target, aim);
    Aim narrowed = aim;
    if (const std::vector<std::size_t> bytes = bytes_of(target, aim); !bytes.empty()) narrowed.bytes = bytes;
    for (const Expression& share : shares_of(target, aim, tables, aimed.bytes.back().value_or(0)))
      aimed.add(share.text, share, narrowed);
  }
  return aimed;
}

std::vector<Leakage> usual_leakages(const TraceSet& traces, bool decrypts) {
  std::vector<Leakage> leakages;
  const bool has_ciphertexts = traces.fields().contains("ciphertext") || has_lone_text(traces);
  if (traces.fields().contains("plaintext") || !has_ciphertexts) leakages.push_back(usual_leakage(Round::first));
  if (has_ciphertexts)
    leakages.insert(decrypts ? leakages.begin() : leakages.end(),
                    decrypts ? Leakage(Leakage::last_round_hw) : usual_leakage(Round::last));
  return leakages;
}

AimedFormulas likely_leaks(const ProfileOptions& options, const TraceSet& traces) {
  std::vector<Leakage> leakages = options.shares;
  if (leakages.empty()) leakages = options.leakage ? std::vector{*options.leakage} : usual_leakages(traces);
  AimedFormulas aimed;
  for (const Leakage& leakage : leakages)
    aimed.add(leakage.name(), coarse(leakage).expression(), {.bytes = options.bytes});
  return aimed;
}

AimedFormulas other_weights(const ProfileOptions& options, const TraceSet& traces) {
  AimedFormulas aimed;
  if (options.leakage) return aimed;
  for (const Leakage& usual : usual_leakages(traces)) {
    const Leakage other = round_of(usual) == Round::first ? Leakage::sbox_hd : Leakage::last_round_hw;
    aimed.add(other.name(), other.expression(), {.bytes = options.bytes});
  }
  return aimed;
}

AimedFormulas likely_bits(const ProfileOptions& options, const TraceSet& traces) {
  std::vector<Leakage> leakages = options.shares;
  if (leakages.empty() && options.leakage) leakages = {*options.leakage};
  for (const Leakage& usual : leakages.empty() ? usual_leakages(traces) : std::vector<Leakage>())
    leakages.emplace_back(round_of(usual) == Round::first ? Leakage::sbox_id : Leakage::last_round_id);
  AimedFormulas aimed;
  for (const Leakage& leakage : leakages) {
    const auto [text, tables] = leakage.expression();
    for (int bit = 0; bit < 8 && coarse(leakage) != leakage; ++bit)
      aimed.add(text, {fmt::format("bit({}, {})", text, bit), tables}, {.bytes = options.bytes});
  }
  return aimed;
}

void take_aim(const Aim& aim, ProfileOptions& options) {
  options.leakage = aim.leakage;
  options.bytes = aim.bytes.value_or(options.bytes);
  if (aim.targets.empty() && aim.masks.empty()) return;
  if (aim.targets.size() > 1) throw UsageError("an attack has one --target; write i in it for each key byte");
  const Expression::Tables tables = tables_of(aim);
  const Expression target = targets_of(aim, tables).front();
  options.bytes = bytes_of(target, aim);
  guessed_input(Formula(target, options.bytes.empty() ? 0 : options.bytes.front()), target);
  const Leakage leakage =
      aim.targets.empty() ? aim.leakage.value_or(Leakage::sbox_id) : custom_leakage(target, options.bytes);
  options.leakage = leakage;
  for (const Expression& share : shares_of(target, aim, tables, options.bytes.front()))
    options.shares.push_back(custom_leakage(share, options.bytes, round_of(leakage)));
}

}  // namespace sidelight
