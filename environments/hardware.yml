# Simulates and synthesises the sensor's Verilog.
name: sidelight-hardware
channels:
  - conda-forge
dependencies:
  - verilator >=5.030,<6
  - yosys >=0.50
