ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir) -I$(srcdir)/src \
	$(HDF5_CFLAGS) $(NETCDF_CFLAGS) $(MUPARSER_CFLAGS) $(CUDA_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = $(PROJECT_CFLAGS) $(OPENMP_CFLAGS)
program_libs = libhalocline.a $(HDF5_LIBS) $(NETCDF_LIBS) $(MUPARSER_LIBS) $(CUDA_LIBS)

# The program. All of it but main is in a library, which the unit tests link too.

bin_PROGRAMS = halocline
halocline_SOURCES = src/cli/main.c
halocline_LDADD = $(program_libs)

noinst_LIBRARIES = libhalocline.a
libhalocline_a_SOURCES = $(host_sources) $(cpu_kernel_sources)
if HAVE_CUDA
libhalocline_a_SOURCES += $(cuda_sources)
endif

host_sources = \
	src/base/error.c \
	src/base/exact_sum.c \
	src/base/system.c \
	src/base/text.c \
	src/base/world.c \
	src/cli/bench.c \
	src/cli/check.c \
	src/cli/compare.c \
	src/cli/info.c \
	src/cli/options.c \
	src/cli/run.c \
	src/cli/smooth.c \
	src/cli/verify.c \
	src/compare/comparison.c \
	src/compare/crossing.c \
	src/compare/entries.c \
	src/compare/machine.c \
	src/compare/record.c \
	src/compare/record_files.c \
	src/compare/table.c \
	src/compare/transfers.c \
	src/compare/trials.c \
	src/compare/verdict.c \
	src/config/climate_readers.c \
	src/config/data_setting.c \
	src/config/encoding.c \
	src/config/formula.c \
	src/config/formula_check.c \
	src/config/formula_functions.c \
	src/config/formula_plan.c \
	src/config/formula_rows.c \
	src/config/formula_scan.c \
	src/config/key_readers.c \
	src/config/keys.c \
	src/config/lines.c \
	src/config/setting_values.c \
	src/config/settings.c \
	src/config/settings_grid.c \
	src/config/settings_list.c \
	src/config/settings_model.c \
	src/config/table_row.c \
	src/config/values.c \
	src/device/cpu.c \
	src/device/device.c \
	src/device/emulated.c \
	src/device/emulated_memory.c \
	src/device/emulated_queue.c \
	src/device/emulated_settings.c \
	src/grid/array.c \
	src/grid/band.c \
	src/grid/grid.c \
	src/grid/operator.c \
	src/grid/tile.c \
	src/halo/direct.c \
	src/halo/exchange.c \
	src/halo/managed.c \
	src/halo/mode.c \
	src/halo/peers.c \
	src/halo/phases.c \
	src/halo/relay.c \
	src/halo/route.c \
	src/halo/staged.c \
	src/halo/unstaged.c \
	src/io/checkpoint.c \
	src/io/checkpoint_header.c \
	src/io/classic_length.c \
	src/io/csv.c \
	src/io/dataset.c \
	src/io/dataset_coordinates.c \
	src/io/dataset_roles.c \
	src/io/dataset_search.c \
	src/io/dataset_slice.c \
	src/io/files.c \
	src/io/h5_writer.c \
	src/io/input_file.c \
	src/io/input_format.c \
	src/io/input_hdf5.c \
	src/io/input_values.c \
	src/io/json.c \
	src/io/libraries.c \
	src/io/remap.c \
	src/io/remap_axis.c \
	src/io/remap_even.c \
	src/io/remap_overlap.c \
	src/io/snapshot.c \
	src/io/snapshot_fill.c \
	src/model/assemble.c \
	src/model/assemble_band.c \
	src/model/climate.c \
	src/model/co2_table.c \
	src/model/findings.c \
	src/model/insolation.c \
	src/model/model.c \
	src/model/sample.c \
	src/model/survey.c \
	src/run/bench.c \
	src/run/carried.c \
	src/run/diagnostics.c \
	src/run/engine_bands.c \
	src/run/engine_tiles.c \
	src/run/equilibrium.c \
	src/run/folder.c \
	src/run/identity.c \
	src/run/origin.c \
	src/run/plan.c \
	src/run/plan_time.c \
	src/run/progress.c \
	src/run/report.c \
	src/run/resources.c \
	src/run/results.c \
	src/run/run.c \
	src/run/schedule.c \
	src/run/snapshot_writer.c \
	src/run/state.c \
	src/run/stop.c \
	src/run/tally.c \
	src/run/timing.c \
	src/run/tune.c \
	src/run/view.c \
	src/run/worker.c \
	src/smooth/attributes.c \
	src/smooth/companions.c \
	src/smooth/draft.c \
	src/smooth/filter.c \
	src/smooth/layout.c \
	src/smooth/mesh.c \
	src/smooth/needs.c \
	src/smooth/output.c \
	src/smooth/smooth.c \
	src/smooth/source.c \
	src/solver/anchors.c \
	src/solver/explicit.c \
	src/solver/gradients.c \
	src/solver/implicit.c \
	src/solver/ladder.c \
	src/solver/multigrid.c

cpu_kernel_sources = \
	kernels/cpu/pack.c \
	kernels/cpu/reference.c \
	kernels/cpu/rows.c \
	kernels/cpu/strip_avx2.c \
	kernels/cpu/strip_avx512.c \
	kernels/cpu/strip_portable.c \
	kernels/cpu/tuned.c

cuda_sources = \
	kernels/cuda/pack.cu \
	kernels/cuda/reference.cu \
	kernels/cuda/rows.cu \
	kernels/cuda/tuned.cu \
	kernels/cuda/vectors.cu \
	src/device/cuda.c \
	src/device/cuda_memory.c

noinst_HEADERS = \
	kernels/calls.h \
	kernels/cell.h \
	kernels/cpu/kernels.h \
	kernels/cpu/lanes.h \
	kernels/cpu/strip.h \
	kernels/cpu/strip_block.h \
	kernels/cpu/strip_rows.h \
	kernels/cpu/strip_stream.h \
	kernels/cuda/kernels.h \
	kernels/cuda/strip.cuh \
	kernels/cuda/strip_level.cuh \
	kernels/cuda/strip_plan.cuh \
	kernels/cuda/strip_ring.cuh \
	kernels/cuda/strip_walls.cuh \
	kernels/row_cells.h \
	kernels/row_factor.h \
	kernels/rows.h \
	kernels/update.h \
	src/base/box.h \
	src/base/error.h \
	src/base/exact_sum.h \
	src/base/hash.h \
	src/base/system.h \
	src/base/text.h \
	src/base/threads.h \
	src/base/wide_loops.h \
	src/base/world.h \
	src/cli/options.h \
	src/compare/comparison.h \
	src/compare/crossing.h \
	src/compare/entries.h \
	src/compare/machine.h \
	src/compare/record.h \
	src/compare/record_files.h \
	src/compare/table.h \
	src/compare/transfers.h \
	src/compare/trials.h \
	src/compare/verdict.h \
	src/config/climate_readers.h \
	src/config/data_setting.h \
	src/config/encoding.h \
	src/config/formula.h \
	src/config/formula_functions.h \
	src/config/formula_plan.h \
	src/config/formula_rows.h \
	src/config/formula_scan.h \
	src/config/key_readers.h \
	src/config/keys.h \
	src/config/lines.h \
	src/config/setting_values.h \
	src/config/settings.h \
	src/config/table_row.h \
	src/config/values.h \
	src/device/backends.h \
	src/device/cuda_memory.h \
	src/device/device.h \
	src/device/emulated_memory.h \
	src/device/emulated_queue.h \
	src/device/emulated_settings.h \
	src/grid/array.h \
	src/grid/band.h \
	src/grid/grid.h \
	src/grid/operator.h \
	src/grid/tile.h \
	src/halo/exchange.h \
	src/halo/mode.h \
	src/halo/phases.h \
	src/halo/route.h \
	src/halo/transport.h \
	src/io/checkpoint.h \
	src/io/checkpoint_header.h \
	src/io/classic_length.h \
	src/io/csv.h \
	src/io/dataset.h \
	src/io/dataset_coordinates.h \
	src/io/dataset_roles.h \
	src/io/dataset_search.h \
	src/io/dataset_slice.h \
	src/io/files.h \
	src/io/h5_writer.h \
	src/io/input_file.h \
	src/io/input_format.h \
	src/io/input_hdf5.h \
	src/io/input_values.h \
	src/io/json.h \
	src/io/libraries.h \
	src/io/remap.h \
	src/io/remap_axis.h \
	src/io/remap_even.h \
	src/io/remap_overlap.h \
	src/io/snapshot.h \
	src/io/snapshot_fill.h \
	src/model/assemble.h \
	src/model/assemble_band.h \
	src/model/climate.h \
	src/model/co2_table.h \
	src/model/findings.h \
	src/model/insolation.h \
	src/model/model.h \
	src/model/sample.h \
	src/model/survey.h \
	src/run/bench.h \
	src/run/carried.h \
	src/run/diagnostics.h \
	src/run/engine.h \
	src/run/equilibrium.h \
	src/run/folder.h \
	src/run/identity.h \
	src/run/origin.h \
	src/run/plan.h \
	src/run/progress.h \
	src/run/report.h \
	src/run/resources.h \
	src/run/results.h \
	src/run/run.h \
	src/run/schedule.h \
	src/run/snapshot_writer.h \
	src/run/state.h \
	src/run/stop.h \
	src/run/tally.h \
	src/run/timing.h \
	src/run/tune.h \
	src/run/view.h \
	src/run/worker.h \
	src/smooth/attributes.h \
	src/smooth/companions.h \
	src/smooth/draft.h \
	src/smooth/filter.h \
	src/smooth/layout.h \
	src/smooth/mesh.h \
	src/smooth/needs.h \
	src/smooth/output.h \
	src/smooth/smooth.h \
	src/smooth/source.h \
	src/solver/anchors.h \
	src/solver/explicit.h \
	src/solver/gradients.h \
	src/solver/implicit.h \
	src/solver/ladder.h \
	src/solver/multigrid.h \
	tests/unit/config_checks.h \
	tests/unit/data_files.h \
	tests/unit/model_checks.h \
	tests/unit/seeded.h

# The kernels' level of optimisation has to follow CFLAGS to win over its -O2.
$(cpu_kernel_sources:.c=.$(OBJEXT)): private override CFLAGS += $(KERNEL_CFLAGS)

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
all_flags = $(COMPILE) $(NVCC) $(nvcc_flags)
$(libhalocline_a_OBJECTS) $(halocline_OBJECTS): flags.txt
flags.txt: Makefile
	@echo $(all_flags) | cmp -s - $@ || echo $(all_flags) >$@

# What is installed beside it.

dist_bin_SCRIPTS = $(python_launchers)
python_launchers =
python_modules =

nobase_dist_pkgdata_DATA = \
	inputs/README.md \
	inputs/bench-uniform.ini \
	inputs/bench-varying.ini \
	inputs/data/etopo5-sea.nc \
	inputs/data/levitus-sst.nc \
	inputs/data/natural-earth-ice.nc \
	inputs/doubled-co2.ini \
	inputs/earth.ini \
	inputs/heated-plate.ini \
	inputs/hot-spot.ini \
	inputs/layered-wall.ini \
	inputs/ocean.ini \
	inputs/orbit.ini \
	inputs/snowball.ini \
	inputs/sphere-harmonic.ini \
	inputs/tracer.ini

dist_doc_DATA = \
	LICENSE \
	README.md \
	environment.yml

nobase_dist_doc_DATA = \
	docs/case-file.md \
	docs/climate.md \
	docs/compare.md \
	docs/data.md \
	docs/development.md \
	docs/earth-coads.png \
	docs/halo-modes.md \
	docs/install.md \
	docs/method.md \
	docs/ocean.png \
	docs/output.md \
	docs/performance.md \
	docs/smoothing.md \
	docs/tile-size.png

# The packages keep their folders, but not the scripts/ above them.
install-data-local:
	for module in $(python_modules:scripts/%=%); do \
		$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)'/"$${module%/*}" && \
		$(INSTALL_DATA) "$(srcdir)/scripts/$$module" '$(DESTDIR)$(pkgdatadir)'/"$$module" || exit; \
	done

uninstall-local:
	rm -rf '$(DESTDIR)$(pkgdatadir)/python'

# The python3 on PATH is not always the one that has the packages.
install-exec-hook:
	for launcher in $(python_launchers:scripts/%=%); do \
		sed -e 's|^LIBRARY = .*|LIBRARY = Path("$(pkgdatadir)/python")|' \
			$(if $(PLOT_PYTHON),-e '1s|.*|#!$(PLOT_PYTHON)|') "$(srcdir)/scripts/$$launcher" \
			>'$(DESTDIR)$(bindir)'/"$$launcher" || exit; \
	done

# Tests. Each unit test is built from the one source file of its name.

unit_tests = \
	tests/unit/test_assemble_band \
	tests/unit/test_co2_table \
	tests/unit/test_cpu_kernels \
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
	tests/unit/test_remap \
	tests/unit/test_remap_axis \
	tests/unit/test_settings \
	tests/unit/test_settings_grid \
	tests/unit/test_settings_model \
	tests/unit/test_survey \
	tests/unit/test_text \
	tests/unit/test_values \
	tests/unit/test_verdict

LDADD = $(program_libs) $(CMOCKA_LIBS)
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
		MPIRUN='$(MPIRUN)' PYTHON='$(PYTHON)' \
		$(srcdir)/tests/run-pytest --junitxml=runs.xml $(PYTEST_FLAGS)

installcheck-local:
	. $(srcdir)/scripts/lib/mpi.sh && \
		'$(DESTDIR)$(bindir)/halocline' check '$(DESTDIR)$(pkgdatadir)/inputs/ocean.ini'

# clang-tidy, on each C file of this build. It does not go through the MPI compiler, so it is
# told where that finds mpi.h.
tidy_sources = $(filter %.c,$(libhalocline_a_SOURCES) $(halocline_SOURCES)) $(TESTS:=.c)
tidy: $(tidy_sources:=.tidy)
%.c.tidy: %.c
	@mpi_h=`echo '#include <mpi.h>' | $(CC) -M -x c - | grep -o '[^ ]*/mpi\.h' | sed 1q` && \
		clang-tidy --quiet $< -- $(DEFS) $(AM_CPPFLAGS) -isystem $${mpi_h%/*} $(AM_CFLAGS) \
		-fno-caret-diagnostics

.PHONY: check-programs check-runs tidy

# The distribution. distcheck builds with the libraries that this build found.

AM_DISTCHECK_CONFIGURE_FLAGS = PYTEST_FLAGS='-m smoke' MPICC='$(MPICC)' MPIRUN='$(MPIRUN)' \
	HDF5_CFLAGS='$(HDF5_CFLAGS)' HDF5_LIBS='$(HDF5_LIBS)' \
	NETCDF_CFLAGS='$(NETCDF_CFLAGS)' NETCDF_LIBS='$(NETCDF_LIBS)' \
	MUPARSER_CFLAGS='$(MUPARSER_CFLAGS)' MUPARSER_LIBS='$(MUPARSER_LIBS)'
if HAVE_CUDA
AM_DISTCHECK_CONFIGURE_FLAGS += NVCC='$(NVCC)' NVCCFLAGS='$(NVCCFLAGS)'
else
AM_DISTCHECK_CONFIGURE_FLAGS += --without-cuda
endif

CLEANFILES = flags.txt kernels/cuda/*.d runs.xml

EXTRA_DIST = \
	$(python_modules) \
	.ci/check-layers \
	.ci/requirements.txt \
	.ci/run \
	.ci/tally.sh \
	.clang-format \
	.clang-tidy \
	mypy.ini \
	ruff.toml \
	scripts/benchmark \
	scripts/benchmark-earth \
	scripts/build \
	scripts/compare-coads \
	scripts/demo \
	scripts/lib/checkout.sh \
	scripts/lib/find-python \
	scripts/lib/mpi.sh \
	scripts/lib/packages.sh \
	scripts/make-earth-data \
	scripts/make-ocean-data \
	scripts/one-step.c \
	scripts/python/global_maps.py \
	scripts/test \
	tests/run-pytest \
	tests/runs/archives.py \
	tests/runs/cases.py \
	tests/runs/conftest.py \
	tests/runs/harness.py \
	tests/runs/scheme.py \
	tests/runs/smoothing.py \
	tests/runs/test_accuracy.py \
	tests/runs/test_archives.py \
	tests/runs/test_bench.py \
	tests/runs/test_case_files.py \
	tests/runs/test_climate.py \
	tests/runs/test_commands.py \
	tests/runs/test_compare.py \
	tests/runs/test_devices.py \
	tests/runs/test_faults.py \
	tests/runs/test_fields.py \
	tests/runs/test_implicit.py \
	tests/runs/test_inputs.py \
	tests/runs/test_means.py \
	tests/runs/test_modes.py \
	tests/runs/test_output.py \
	tests/runs/test_refusals.py \
	tests/runs/test_restart.py \
	tests/runs/test_same_bits.py \
	tests/runs/test_smooth.py \
	tests/runs/test_smooth_files.py \
	tests/runs/test_stop.py \
	tests/runs/test_verify.py \
	tests/runs/test_writing.py

include scripts/plot.am
include scripts/scaling.am
include tests/fuzz.am
include docs/man.am
include tests/faults.am
