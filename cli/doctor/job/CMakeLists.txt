add_executable(doctor_job coordinator.cpp link_meter.cpp mail.cpp main.cpp measure.cpp member.cpp)
link_to_staged_mpich(doctor_job)
target_link_libraries(doctor_job PRIVATE candor_doctor)
# The old kind of RPATH, so that no other MPI on LD_LIBRARY_PATH gets examined instead.
target_link_options(doctor_job PRIVATE LINKER:--disable-new-dtags)
set_target_properties(doctor_job PROPERTIES OUTPUT_NAME doctor-job INSTALL_RPATH $ORIGIN/../../lib)
install(TARGETS doctor_job RUNTIME DESTINATION libexec/candor)
