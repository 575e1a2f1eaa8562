ampkit_add_test(stochastic_rounding EACH_ISA SOURCES $<TARGET_OBJECTS:core_support>)
