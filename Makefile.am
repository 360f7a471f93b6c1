ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir) -I$(srcdir)/src -I$(srcdir)/include \
	$(HDF5_CFLAGS) $(NETCDF_CFLAGS) $(CUDA_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -fPIC -fvisibility=hidden $(PROJECT_CFLAGS) $(OPENMP_CFLAGS)
dependency_libs = $(HDF5_LIBS) $(NETCDF_LIBS) $(CUDA_LIBS)

include src/sources.am

# The command and the unit tests call more than the library exports, so they link an archive.

bin_PROGRAMS = halocline
halocline_SOURCES = src/cli/main.c
LDADD = libinternal.a $(dependency_libs) $(CMOCKA_LIBS)
halocline_LDADD = libinternal.a $(dependency_libs)

shared_sources = $(library_sources) $(cpu_kernel_sources)
if HAVE_CUDA
shared_sources += $(cuda_sources)
endif
noinst_LIBRARIES = libinternal.a
libinternal_a_SOURCES = $(shared_sources) $(command_sources)

noinst_HEADERS = \
	tests/unit/alone.h \
	tests/unit/config_checks.h \
	tests/unit/data_files.h \
	tests/unit/model_checks.h \
	tests/unit/seeded.h

# The kernels' level of optimisation has to follow CFLAGS to win over its -O2.
$(patsubst %.c,%.$(OBJEXT),$(filter %.c,$(cpu_kernel_sources))): private override CFLAGS += $(KERNEL_CFLAGS)

nvcc_flags = -std=c++17 -O3 -fmad=false -Xcompiler -fPIC -Wno-deprecated-gpu-targets \
	$(GPU_ARCH_FLAGS) $(NVCCFLAGS)
nvcc_verbose = $(nvcc_verbose_@AM_V@)
nvcc_verbose_ = $(nvcc_verbose_@AM_DEFAULT_V@)
nvcc_verbose_0 = @echo "  NVCC    " $@;

SUFFIXES = .cu
.cu.o:
	$(nvcc_verbose)$(NVCC) $(nvcc_flags) -I$(srcdir) -I$(srcdir)/src \
		-MMD -MP -MT $@ -MF $(@:.o=.d) -c -o $@ $<

-include kernels/cuda/*.d

# The options reach the sources as flags, so a change of flags must rebuild the objects.
all_flags = $(COMPILE) $(NVCC) $(nvcc_flags) $(MPIFC) $(FCFLAGS)
$(libinternal_a_OBJECTS) $(halocline_OBJECTS): flags.txt
flags.txt: Makefile
	@echo $(all_flags) | cmp -s - $@ || echo $(all_flags) >$@

# What is installed beside it.

nobase_dist_pkgdata_DATA = \
	inputs/README.md \
	inputs/bench-uniform.ini \
	inputs/bench-varying.ini \
	inputs/data/coads-sst.nc \
	inputs/data/esbensen-kushnir-flux.nc \
	inputs/data/etopo5-sea.nc \
	inputs/data/forcing.csv \
	inputs/data/levitus-sst.nc \
	inputs/data/natural-earth-ice.nc \
	inputs/doubled-co2.ini \
	inputs/earth.ini \
	inputs/ground.ini \
	inputs/groundwater.ini \
	inputs/heated-plate.ini \
	inputs/hot-spot.ini \
	inputs/layered-wall.ini \
	inputs/moist.ini \
	inputs/ocean.ini \
	inputs/orbit.ini \
	inputs/slab-ocean.ini \
	inputs/snowball.ini \
	inputs/sphere-harmonic.ini \
	inputs/tealeaf.ini \
	inputs/tracer.ini \
	inputs/warming.ini

dist_doc_DATA = \
	LICENSE \
	README.md \
	environment.yml

nobase_dist_doc_DATA = \
	docs/case-file.md \
	docs/changing.md \
	docs/climate.md \
	docs/compare.md \
	docs/data.md \
	docs/development.md \
	docs/earth-coads.png \
	docs/formats.md \
	docs/grids.md \
	docs/halo-library.md \
	docs/halo-modes.md \
	docs/install.md \
	docs/library.md \
	docs/method.md \
	docs/modes.png \
	docs/ocean.png \
	docs/output.md \
	docs/performance.md \
	docs/python.md \
	docs/recipes.md \
	docs/schemes.png \
	docs/smoothing.md

# Tests. Each unit test is built from the one source file of its name.

unit_tests = \
	tests/unit/test_assemble_band \
	tests/unit/test_co2_table \
	tests/unit/test_control_group \
	tests/unit/test_cpu_kernels \
	tests/unit/test_cpu_team \
	tests/unit/test_dataset \
	tests/unit/test_decomposition \
	tests/unit/test_emulated \
	tests/unit/test_exact_sum \
	tests/unit/test_formula \
	tests/unit/test_grid \
	tests/unit/test_hash \
	tests/unit/test_implicit \
	tests/unit/test_input_file \
	tests/unit/test_input_hdf5 \
	tests/unit/test_input_values \
	tests/unit/test_insolation \
	tests/unit/test_lines \
	tests/unit/test_mapping \
	tests/unit/test_output \
	tests/unit/test_remap \
	tests/unit/test_remap_axis \
	tests/unit/test_settings \
	tests/unit/test_settings_grid \
	tests/unit/test_settings_model \
	tests/unit/test_stack \
	tests/unit/test_validation \
	tests/unit/test_text \
	tests/unit/test_values \
	tests/unit/test_verdict

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif

check-programs: $(check_PROGRAMS)

check-local: check-runs
if !HAVE_CMOCKA
	@echo "SKIP: the unit tests need cmocka. Install it and run configure again."
endif

check-runs: halocline$(EXEEXT)
	@HALOCLINE='$(abs_builddir)/halocline$(EXEEXT)' HALOCLINE_SOURCE='$(abs_srcdir)' \
		HALOCLINE_POOL='$(abs_builddir)/$(pool)' MPIRUN='$(MPIRUN)' PYTHON='$(PYTHON)' \
		$(srcdir)/tests/run-pytest --junitxml=runs.xml $(PYTEST_FLAGS)

installcheck-local:
	. $(srcdir)/scripts/lib/mpi.sh && \
		'$(DESTDIR)$(bindir)/halocline' check '$(DESTDIR)$(pkgdatadir)/inputs/ocean.ini'

# clang-tidy, on each C file of this build. It does not go through the MPI compiler, so it is
# told where that finds mpi.h.
# The analyser's own budget for a function, 225000, takes three times as long.
TIDY_NODES = 50000
tidy_sources = $(filter %.c,$(libinternal_a_SOURCES) $(halocline_SOURCES)) $(TESTS:=.c) \
	$(library_tests:=.c) $(pool).c examples/solver.c examples/stencil.c
tidy: $(tidy_sources:=.tidy)
%.c.tidy: %.c
	@mpi_h=`echo '#include <mpi.h>' | $(CC) -M -x c - | grep -o '[^ ]*/mpi\.h' | sed 1q` && \
		clang-tidy --quiet $< -- $(DEFS) $(AM_CPPFLAGS) -isystem $${mpi_h%/*} $(AM_CFLAGS) \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

.PHONY: check-programs check-runs tidy

# The distribution. distcheck builds with the libraries that this build found.

AM_DISTCHECK_CONFIGURE_FLAGS = PYTEST_FLAGS='-m smoke' MPICC='$(MPICC)' MPIRUN='$(MPIRUN)' \
	HDF5_CFLAGS='$(HDF5_CFLAGS)' HDF5_LIBS='$(HDF5_LIBS)' \
	NETCDF_CFLAGS='$(NETCDF_CFLAGS)' NETCDF_LIBS='$(NETCDF_LIBS)'
if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS += NVCC='$(NVCC)' NVCCFLAGS='$(NVCCFLAGS)'
else
AM_DISTCHECK_CONFIGURE_FLAGS += --without-cuda
endif

CLEANFILES = flags.txt kernels/cuda/*.d runs.xml

EXTRA_DIST = \
	.ci/check-gpu-code \
	.ci/check-layers \
	.ci/requirements-cf.txt \
	.ci/requirements.txt \
	.ci/run \
	.ci/tally.sh \
	.ci/tools.sh \
	.clang-format \
	.clang-tidy \
	mypy.ini \
	ruff.toml \
	scripts/benchmark \
	scripts/benchmark-earth \
	scripts/benchmark-nodes \
	scripts/benchmark-schemes \
	scripts/benchmark-smooth \
	scripts/benchmark-sweep \
	scripts/build \
	scripts/checksums \
	scripts/compare-coads \
	scripts/demo \
	scripts/lib/checkout.sh \
	scripts/lib/find-python \
	scripts/lib/mpi.sh \
	scripts/lib/packages.sh \
	scripts/make-earth-data \
	scripts/make-ocean-data \
	scripts/make-slab-data \
	scripts/make-warming-data \
	scripts/one-step.c \
	scripts/python/global_maps.py \
	scripts/test \
	tests/run-pytest \
	tests/runs/archives.py \
	tests/runs/cases.py \
	tests/runs/cluster_shim.c \
	tests/runs/conftest.py \
	tests/runs/count_shim.c \
	tests/runs/file_system_shim.c \
	tests/runs/harness.py \
	tests/runs/lines.py \
	tests/runs/model_grids.py \
	tests/runs/node_network.py \
	tests/runs/order_shim.c \
	tests/runs/rough.py \
	tests/runs/scheme.py \
	tests/runs/shim.h \
	tests/runs/shims.py \
	tests/runs/smoothing.py \
	tests/runs/spellings.py \
	tests/runs/test_accuracy.py \
	tests/runs/test_archives.py \
	tests/runs/test_axes.py \
	tests/runs/test_backward_euler.py \
	tests/runs/test_bench.py \
	tests/runs/test_case_files.py \
	tests/runs/test_changing.py \
	tests/runs/test_changing_inputs.py \
	tests/runs/test_climate.py \
	tests/runs/test_commands.py \
	tests/runs/test_compare.py \
	tests/runs/test_compare_exchange.py \
	tests/runs/test_devices.py \
	tests/runs/test_exponential.py \
	tests/runs/test_face_mean.py \
	tests/runs/test_faults.py \
	tests/runs/test_fields.py \
	tests/runs/test_fill.py \
	tests/runs/test_forcing.py \
	tests/runs/test_graphs.py \
	tests/runs/test_implicit.py \
	tests/runs/test_inputs.py \
	tests/runs/test_kept_checkpoints.py \
	tests/runs/test_kept_output.py \
	tests/runs/test_launch.py \
	tests/runs/test_library.py \
	tests/runs/test_machine.py \
	tests/runs/test_many_ranks.py \
	tests/runs/test_means.py \
	tests/runs/test_modes.py \
	tests/runs/test_nodes.py \
	tests/runs/test_other_mpi.py \
	tests/runs/test_output.py \
	tests/runs/test_overshoot.py \
	tests/runs/test_plot_folders.py \
	tests/runs/test_refusals.py \
	tests/runs/test_restart.py \
	tests/runs/test_run_grids.py \
	tests/runs/test_same_bits.py \
	tests/runs/test_series.py \
	tests/runs/test_shared_folder.py \
	tests/runs/test_smooth.py \
	tests/runs/test_smooth_files.py \
	tests/runs/test_smooth_filters.py \
	tests/runs/test_smooth_grids.py \
	tests/runs/test_stop.py \
	tests/runs/test_storage.py \
	tests/runs/test_time_axis.py \
	tests/runs/test_timed_data.py \
	tests/runs/test_tolerance.py \
	tests/runs/test_verify.py \
	tests/runs/test_walls_from_data.py \
	tests/runs/test_writing.py

include src/library.am
include examples/examples.am
include python/package.am
include scripts/plot.am
include scripts/scaling.am
include tests/fuzz.am
include docs/man.am
include tests/faults.am
include tests/pool.am
