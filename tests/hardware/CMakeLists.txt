find_package(verilator REQUIRED PATH_SUFFIXES share/verilator)

set(rtl ${PROJECT_SOURCE_DIR}/hardware/rtl)
file(GLOB verilog CONFIGURE_DEPENDS ${rtl}/*.v)

# The sensor as it comes, and with its buffer. Their warnings are not ours to mend.
add_library(verilated-sensor STATIC)
target_compile_options(verilated-sensor PRIVATE -w)
set_target_properties(verilated-sensor PROPERTIES SYSTEM ON)
foreach(buffer_bits 0 15)
  verilate(verilated-sensor PREFIX Sensor${buffer_bits} TOP_MODULE sidelight_tdc INCLUDE_DIRS ${rtl}
    SOURCES cells.sv ${verilog} OPT_FAST -O1 OPT_SLOW -O0 OPT_GLOBAL -O1
    VERILATOR_ARGS --timing --timescale 1ps/1fs -Wno-lint -Wno-ZERODLY -Wno-UNOPTFLAT --quiet -GBUFFER_BITS=${buffer_bits} -GPACKET_BITS=6)
endforeach()

add_executable(cosimulation-tests cosimulation_test.cpp silicon.cpp)
target_link_libraries(cosimulation-tests PRIVATE sidelight verilated-sensor GTest::gtest_main)
add_test(NAME cosimulation COMMAND cosimulation-tests --gtest_brief=1)
