// Written by hardware/registers.py from registers.toml.
#pragma once

#include "sidelight/sensor/bit_field.hpp"

namespace sidelight::sensor {

enum class Mode { sum, counts, raw };

namespace map {

inline constexpr std::uint32_t identity = 0x534C5444;
inline constexpr std::uint32_t version = 1;

inline constexpr std::uint32_t identity_at = 0x00;
inline constexpr BitField identity_value{0, 32};

inline constexpr std::uint32_t shape_at = 0x04;
inline constexpr BitField shape_sensors{0, 8};
inline constexpr BitField shape_taps{8, 8};
inline constexpr BitField shape_buffer{16, 8};
inline constexpr BitField shape_version{24, 8};

inline constexpr std::uint32_t clock_at = 0x08;
inline constexpr BitField clock_hertz{0, 32};

inline constexpr std::uint32_t run_at = 0x0C;
inline constexpr BitField run_wanted{0, 1};
inline constexpr BitField run_running{1, 1};
inline constexpr BitField run_overflow{2, 1};

inline constexpr std::uint32_t output_at = 0x10;
inline constexpr BitField output_mode{0, 2};
inline constexpr BitField output_stream{2, 1};
inline constexpr BitField output_sensor{8, 5};

inline constexpr std::uint32_t pace_at = 0x14;
inline constexpr BitField pace_period{0, 16};
inline constexpr BitField pace_average{16, 8};

inline constexpr std::uint32_t waiting_at = 0x18;
inline constexpr BitField waiting_words{0, 32};

inline constexpr std::uint32_t data_at = 0x1C;
inline constexpr BitField data_word{0, 32};

inline constexpr std::uint32_t delay_at = 0x80;
inline constexpr BitField delay_fine{0, 4};
inline constexpr BitField delay_coarse{4, 2};

inline constexpr BitField reading_sum{0, 16};
inline constexpr BitField reading_busy{16, 1};
inline constexpr BitField reading_inference{17, 14};

inline constexpr BitField gap_lost{0, 24};
inline constexpr BitField gap_mark{31, 1};

}  // namespace map
}  // namespace sidelight::sensor
