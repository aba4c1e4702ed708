# Packages the sensor for Vivado's IP catalogue.
# usage: vivado -mode batch -source package.tcl [-tclargs FOLDER [PART]]

set here [file dirname [file normalize [info script]]]
set folder [file normalize [expr {$argc > 0 ? [lindex $argv 0] : "sidelight_tdc"}]]
set part [expr {$argc > 1 ? [lindex $argv 1] : "xc7z045ffg900-2"}]
if {[file exists $folder]} {
  error "$folder exists; remove it, or name another folder"
}

create_project sidelight_tdc $folder/project -part $part
add_files [glob $here/../rtl/*.v $here/../rtl/*.vh]
add_files -fileset constrs_1 $here/sidelight_tdc.xdc
set_property top sidelight_tdc [current_fileset]
update_compile_order -fileset sources_1

# The AXI interfaces, aclk and aresetn are recognised by their names.
ipx::package_project -root_dir $folder -vendor sidelight -library sensor -taxonomy /UserIP -import_files
set core [ipx::current_core]
set_property display_name "Sidelight voltage sensor" $core
set_property description "A bank of time-to-digital converters, with AXI4-Lite and AXI-Stream" $core
set_property supported_families {zynq Production artix7 Production kintex7 Production virtex7 Production spartan7 Production} $core
foreach bus {s_axi m_axis} {
  ipx::associate_bus_interfaces -busif $bus -clock aclk $core
}
ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::check_integrity $core
ipx::save_core $core
close_project
