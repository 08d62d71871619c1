# Sets `local_ranks`, the environment of a test that starts MPI ranks.
#
# Open MPI otherwise refuses root, as in a container, and more ranks than cores. The ranks are all
# local, so they talk through shared memory only.
set(local_ranks OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
                PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1
                OMPI_MCA_btl=self,vader OPENBLAS_NUM_THREADS=1
                ASAN_OPTIONS=detect_leaks=0) # MPI itself leaks.
