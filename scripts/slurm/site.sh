# shellcheck shell=bash disable=SC2034
# All that the Slurm scripts know about a cluster. Edit this file, or copy it and name the copy
# with --site or HALOCLINE_SITE. It is Bash, read on submission and again in the job, so it may
# also export variables, such as UCX_TLS. Names of your own must be in capitals.

account=   # empty for your default
partition= # likewise
modules=() # those of the build, such as (gcc openmpi hdf5 netcdf-c cuda)

gpus_per_node=4
cores_per_gpu=4 # best a node's cores divided by its GPUs, which spreads ranks over the sockets

# The rest are shown with their defaults.

# time=30:00                    # the limit of a job, as for sbatch --time
# warning=120                   # seconds before that limit at which a run stops and requeues
# halocline=halocline           # the program: a name on PATH, or an absolute path
# device=cuda                   # cpu or emulated only try the scripts out
# gres=gpu                      # or with a type, gpu:h100; empty, as for other devices, for none
# sbatch_options=()             # for every job, such as (--qos=normal --mem=0)
# scaling_options=(--exclusive) # for a study's jobs, whose timings a neighbour would disturb
# launcher=srun                 # or mpirun
# launcher_options=()           # such as (--mpi=pmix), where that is not Slurm's default
# binding=()                    # replaces the launcher's options for binding ranks to cores
