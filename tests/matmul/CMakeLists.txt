ampkit_add_test(matmul_layouts EACH_ISA SOURCES matrices.c)
