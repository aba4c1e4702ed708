#include "silicon.hpp"

#include <regex>

namespace sidelight::test {
namespace {

Silicon* present = nullptr;

enum class Kind { coarse, fine, carry };

struct Cell {
  int sensor;
  Kind kind;
  int place;

  static Cell numbered(int number) { return {number >> 16, static_cast<Kind>(number >> 8 & 255), number & 255}; }
  int number() const { return sensor << 16 | static_cast<int>(kind) << 8 | place; }
};

}  // namespace

Silicon::Silicon() { present = this; }
Silicon::~Silicon() { present = nullptr; }

extern "C" int cell_number(const char* path) {
  static const std::regex form(R"(bank\[(\d+)\]\.sensor\.(coarse|fine|chain)[^\[]*\[(\d+)\])");
  std::cmatch parts;
  std::regex_search(path, parts, form);
  const Kind of_line = parts[2] == "coarse" ? Kind::coarse : Kind::fine;
  return Cell{std::stoi(parts[1]), parts[2] == "chain" ? Kind::carry : of_line, std::stoi(parts[3])}.number();
}

extern "C" double cell_delay(int number, int pin) {
  const Cell cell = Cell::numbered(number);
  if (cell.kind == Kind::carry) return present->slowing * testbed::Routing::tap_delays.at(pin);
  if (present->forced || present->resting) return -1;
  const testbed::Routing& routing = present->routing.at(cell.sensor);
  return present->slowing *
         (cell.kind == Kind::coarse ? routing.coarse_steps.at(cell.place) : routing.fine_steps.at(cell.place));
}

extern "C" int forced_taps(int number) {
  const Cell cell = Cell::numbered(number);
  return present->forced ? static_cast<int>(present->forced(cell.sensor) >> 4 * cell.place & 15) : -1;
}

}  // namespace sidelight::test
