#!/usr/bin/env bash
# mpirun for the tests: on this machine alone, as any user, with more ranks than cores, and with a
# time limit, so that a hang fails with status 124.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
: "${MPIEXEC:=mpirun}"
if [[ $("$MPIEXEC" --version) =~ \)\ [1-4]\. ]]; then
  export OMPI_MCA_rmaps_base_oversubscribe=1
  export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
else
  export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
fi
if [[ ${LAUNCH_BINDING:=none} != default ]]; then
  export OMPI_MCA_hwloc_base_binding_policy=$LAUNCH_BINDING
fi
export OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
# Containers forbid reading another process's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
# Open MPI does not free all that it takes.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0

exec timeout --kill-after=5 "${LAUNCH_SECONDS:-120}" "$MPIEXEC" "$@" </dev/null
