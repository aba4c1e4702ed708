# Puts the sensors in the bottom right of an XC7Z045, as in Table 6 of UniGuard. For another part, change the region.
create_pblock sidelight_sensors
add_cells_to_pblock sidelight_sensors [get_cells -hierarchical -filter {ORIG_REF_NAME == sidelight_sensor || REF_NAME == sidelight_sensor}]
resize_pblock sidelight_sensors -add CLOCKREGION_X1Y0:CLOCKREGION_X1Y0
