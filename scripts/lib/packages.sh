# shellcheck shell=bash
# What the project needs from the system, and how to get it. The names are Debian's and Ubuntu's.
# shellcheck disable=SC2034  # The scripts that source this file use the lists.

build_packages=(build-essential autoconf automake pkg-config libopenmpi-dev openmpi-bin
    libhdf5-openmpi-dev libnetcdf-mpi-dev)
plot_packages=(python3 python3-numpy python3-xarray python3-netcdf4 python3-cftime
    python3-matplotlib)
test_packages=(libcmocka-dev python3-pytest python3-pytest-xdist python3-h5py python3-scipy
    netcdf-bin cdo nco groff-base iproute2 ferret-datasets marble-qt-data gfortran python3-mpi4py
    python3-dask)
# PoCL without its .icd file, with which every start of MPI would load it. The tests bring their own.
test_packages+=(ocl-icd-libopencl1 libpocl2 libpocl2-common)

# For the tests of the Slurm scripts, which start daemons of their own and are skipped without
# these. Under an init system the packages would also start as services, and on a cluster they
# would clash with its own Slurm. So they are only for a container that has neither.
slurm_packages=(slurmctld slurmd slurm-client munge)
if [ ! -d /run/systemd/system ] && ! /sbin/runlevel >/dev/null 2>&1 &&
    ! command -v sbatch >/dev/null; then
    test_packages+=("${slurm_packages[@]}")
fi

wanted=("${build_packages[@]}")

plot_modules=(xarray netCDF4 matplotlib)
test_modules=(pytest numpy h5py)

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Whether MPI comes from an active conda environment, which the system's packages would not suit.
uses_conda() {
    [ -n "${CONDA_PREFIX:-}" ] && [ "$(command -v mpicc)" = "$CONDA_PREFIX/bin/mpicc" ]
}

# Prints those of the packages that are not installed.
absent() {
    local package
    for package; do
        grep -qx installed <<<"$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null)" ||
            printf '%s ' "$package"
    done
}

apt_get() {
    local as_root=()
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0 "$@"
}

# Installs those of the packages that are absent. Where it cannot, the work goes on, since
# modules may provide the same; fail_with_advice names them if they do not.
install_missing() {
    if uses_conda || ! has_apt; then
        return 0
    fi
    local missing
    wanted=("$@")
    read -ra missing <<<"$(absent "$@")"
    [ ${#missing[@]} -gt 0 ] || return 0

    if [ "$(id -u)" -eq 0 ] || command -v sudo >/dev/null; then
        echo "Installing ${missing[*]}"
        # One unreachable third-party source fails the update, yet leaves the others usable.
        apt_get update || echo "The package lists could not all be updated." >&2
        apt_get install -y --no-install-recommends "${missing[@]}" && return 0
    fi
    echo "Could not install ${missing[*]}; trying with what is here." >&2
}

# Ends the script with the message, and says what to install.
fail_with_advice() {
    echo "${0##*/}: $1" >&2
    if uses_conda; then
        echo "$CONDA_PREFIX needs the packages of environment.yml." >&2
    elif has_apt; then
        local missing
        missing=$(absent "${wanted[@]}")
        [ -z "$missing" ] || printf '%s\n' "As root, run: apt-get install $missing" \
            "Without root, use environment.yml; see docs/install.md." >&2
    else
        cat >&2 <<ADVICE
Install these, or load their modules (docs/install.md has the packages' names):
  to build  a C compiler, GNU make, autoconf, automake, MPI, parallel HDF5 1.10.3 or later,
            netCDF-C built on that HDF5; for GPUs, CUDA 12 or later
  to draw   Python 3 with xarray, netCDF4 and matplotlib
  to test   also cmocka, pytest, h5py, scipy, ncdump and cdo
ADVICE
    fi
    exit 1
}
