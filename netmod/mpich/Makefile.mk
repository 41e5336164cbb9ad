if BUILD_CH4_NETMOD_CANDOR

## The build writes whole_shim.c, which includes every .c file here, so a new one needs no configure.
mpi_core_sources += src/mpid/ch4/netmod/candor/func_table.c \
                    src/mpid/ch4/netmod/candor/whole_shim.c

errnames_txt_files += src/mpid/ch4/netmod/candor/errnames.txt

## Pass CANDOR_LDFLAGS to make to say where libcandor.so is.
external_ldflags += $(CANDOR_LDFLAGS)
external_libs += -lcandor -lm

endif
