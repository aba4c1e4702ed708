#pragma once

#include <gtest/gtest.h>
#include <verilated.h>

#include <algorithm>

#include "sidelight/core/random.hpp"
#include "sidelight/sensor/bus.hpp"
#include "sidelight/sensor/registers.hpp"
#include "silicon.hpp"

namespace sidelight::test {

// The Verilog, with its two clocks, an AXI4-Lite master and an AXI-Stream sink. Times are in femtoseconds.
template <typename Model>
class Rig final : public sensor::Bus {
 public:
  static constexpr std::uint64_t nanosecond = 1'000'000;

  explicit Rig(double bus_nanoseconds = 9.87, double sample_nanoseconds = 7)
      : half_sample_period_(sample_nanoseconds * nanosecond / 2),
        half_bus_period_(bus_nanoseconds * nanosecond / 2),
        next_bus_edge_(half_bus_period_ + 1) {
    silicon.forced = [](int) { return 0; };
    model.aresetn = 1;
    model.eval();
    reset();
  }

  std::string name() const override { return "rig"; }
  // Far too fast while the sample clock is off, so that the driver's patience runs out soon.
  std::chrono::nanoseconds now() override {
    return std::chrono::nanoseconds(context_.time() / nanosecond * (sample_clock_runs ? 1 : 10'000));
  }

  std::uint32_t read(std::uint32_t offset) override {
    if (offset == sensor::map::data_at) silicon.resting = rests_lines;
    model.s_axi_araddr = offset;
    model.s_axi_arvalid = 1;
    std::uint32_t data = 0;
    transfer([&] {
      const bool done = model.s_axi_rvalid != 0 && model.s_axi_rready != 0;
      const bool addressed = model.s_axi_arready != 0;
      data = model.s_axi_rdata;
      cycle();
      if (addressed) model.s_axi_arvalid = 0;
      model.s_axi_rready = maybe();
      return done;
    });
    return data;
  }

  // The address and the data come in either order.
  void write(std::uint32_t offset, std::uint32_t value) override {
    if (offset == sensor::map::run_at && value == 1) silicon.resting = false;
    model.s_axi_awaddr = offset;
    model.s_axi_wdata = value;
    model.s_axi_wstrb = 15;
    bool address_sent = false;
    bool data_sent = false;
    transfer([&] {
      const bool done = model.s_axi_bvalid != 0 && model.s_axi_bready != 0;
      address_sent |= (model.s_axi_awvalid & model.s_axi_awready) != 0;
      data_sent |= (model.s_axi_wvalid & model.s_axi_wready) != 0;
      cycle();
      model.s_axi_awvalid = address_sent ? 0 : model.s_axi_awvalid | maybe();
      model.s_axi_wvalid = data_sent ? 0 : model.s_axi_wvalid | maybe();
      model.s_axi_bready = maybe();
      return done;
    });
  }

  // For a single bus clock.
  void reset() {
    model.aresetn = 0;
    model.s_axi_arvalid = model.s_axi_awvalid = model.s_axi_wvalid = 0;
    offered_ = false;
    model.eval();
    cycle();
    model.aresetn = 1;
    model.eval();
  }

  void wait_clocks(std::uint64_t sample_clocks) {
    for (const std::uint64_t end = clocks + sample_clocks; clocks < end;) cycle();
  }

  // Runs to just after the bus clock's next rise.
  void cycle() {
    const bool taken = model.m_axis_tvalid != 0 && model.m_axis_tready != 0;
    EXPECT_TRUE(!offered_ || (model.m_axis_tvalid != 0 && model.m_axis_tdata == offer_))
        << "an offer stands until it is taken";
    offered_ = model.m_axis_tvalid != 0 && !taken;
    offer_ = model.m_axis_tdata;
    if (taken && model.m_axis_tlast != 0) packet_ends.push_back(streamed.size());
    if (taken) streamed.push_back(offer_);
    for (int edge = 0; edge < 2; ++edge) {
      run_until(next_bus_edge_);
      model.aclk = edge;
      model.eval();
      next_bus_edge_ += half_bus_period_;
    }
    model.m_axis_tready = random_.uniform() < sink_readiness ? 1 : 0;
  }

  Silicon silicon;
  // The delay lines are slow to simulate. With this they work only from a start until the first word is read.
  bool rests_lines = false;
  bool sample_clock_runs = true;
  // Rises of the sample clock so far, and what to do after each.
  std::uint64_t clocks = 0;
  std::function<void()> after_clock;
  double sink_readiness = 1;
  std::vector<std::uint32_t> streamed;
  std::vector<std::size_t> packet_ends;

 private:
  template <typename Step>
  void transfer(Step step) {
    for (int cycles = 0; !step(); ++cycles) ASSERT_LT(cycles, 200) << "the bus hangs";
  }

  CData maybe() { return random_() % 4 != 0 ? 1 : 0; }

  void run_until(std::uint64_t end) {
    for (;;) {
      context_.time(std::min({end, next_sample_edge_, model.eventsPending() ? model.nextTimeSlot() : end}));
      const bool edge = context_.time() == next_sample_edge_;
      if (edge) next_sample_edge_ += half_sample_period_;
      if (edge && sample_clock_runs) model.sample_clk ^= 1;
      if (context_.time() == end && !edge) return;
      model.eval();
      if (!edge || !sample_clock_runs || model.sample_clk == 0) continue;
      ++clocks;
      if (after_clock) after_clock();
    }
  }

  VerilatedContext context_;
  Random random_{1, Stream::board};
  std::uint64_t half_sample_period_;
  std::uint64_t half_bus_period_;
  std::uint64_t next_bus_edge_;
  std::uint64_t next_sample_edge_ = half_sample_period_;
  bool offered_ = false;
  std::uint32_t offer_ = 0;

 public:
  Model model{&context_};
};

}  // namespace sidelight::test
