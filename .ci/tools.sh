# shellcheck shell=bash disable=SC2154  # $work comes from .ci/run.
# Installs the tools that do not come from Debian, each in a folder of its own under $work.

linters=$work/venv
cf_checker=$work/cf-checker
cuda12=$work/cuda12-toolkit
cuobjdump=$work/cuobjdump
mpich=$work/mpich-environment

has_micromamba() {
    command -v micromamba >/dev/null
}

# from_conda_forge PREFIX PROGRAM ARGUMENT...
from_conda_forge() {
    [ -x "$1/bin/$2" ] ||
        micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
            "${@:3}"
}

# from_pypi PREFIX REQUIREMENTS [VENV-OPTION...]
from_pypi() {
    /usr/bin/python3 -m venv "${@:3}" "$1" && "$1/bin/pip" install --quiet --requirement "$2"
}

# mypy reads the types of the system's numpy and xarray.
install_linters() {
    from_pypi "$linters" .ci/requirements.txt --system-site-packages
}

# Apart from the linters, since it brings a numpy of its own.
install_cf_checker() {
    from_pypi "$cf_checker" .ci/requirements-cf.txt
}

install_cuda12() {
    from_conda_forge "$cuda12" nvcc cuda-version=12 cuda-nvcc cuda-cudart-static
}

install_cuobjdump() {
    from_conda_forge "$cuobjdump" cuobjdump cuda-cuobjdump
}

# The recipe of docs/install.md.
install_mpich() {
    # A second version of autotools would remake the checkout's configure under the other builds.
    sed -E 's/openmpi/mpich/; /- auto(conf|make)/d' environment.yml >"$work/mpich.yml" &&
        from_conda_forge "$mpich" mpirun --file "$work/mpich.yml"
}
