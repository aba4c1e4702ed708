# Timing constraints, scoped to each instance of sidelight_tdc. The design around it defines both clocks.

# The clock is meant to race down the delay lines.
set_false_path -to [get_pins -of_objects [get_cells -hierarchical -filter {NAME =~ *bank*sensor/taps_reg*}] -filter {REF_PIN_NAME == D}]

# Single signals cross through two flip-flops.
set_false_path -to [get_pins {release_reset/*_reg*/CLR run_to_sampler/unsettled_reg*/D trigger_to_sampler/unsettled_reg*/D run_to_control/unsettled_reg*/D overflow_to_control/unsettled_reg*/D}]

# A Gray pointer's bits must arrive within one clock of each other, and a word before its pointer. 4 ns allows 250 MHz.
set_max_delay -datapath_only -from [get_cells crossing/written*_reg*] -to [get_cells crossing/to_reader/unsettled_reg*] 4
set_max_delay -datapath_only -from [get_cells crossing/taken*_reg*] -to [get_cells crossing/to_writer/unsettled_reg*] 4
set_max_delay -datapath_only -from [get_cells crossing/words_reg*] 8

# Settings change only while the sampler is stopped, at least two bus clocks and two sample clocks before it starts.
set_max_delay -datapath_only -from [get_cells {control/mode_reg* control/sensor_reg* control/period_reg* control/average_reg*}] 12
