# Each target first installs what it lacks, and says so.

PYTHON ?= python3
JOBS ?= $(shell nproc)
VENV := .venv/bin
# Without a system Highway or fmt, CMake downloads them; see cmake/dependencies.cmake.
CXX_PACKAGES := g++ cmake ninja-build git libhwy-dev libfmt-dev libcli11-dev nlohmann-json3-dev
TEST_PACKAGES := libgtest-dev libgmock-dev librapidcheck-dev pkg-config
ARM_LIBRARIES := libhwy1 libhwy-dev libfmt9 libfmt-dev libgtest-dev libgmock-dev librapidcheck-dev \
                 nlohmann-json3-dev

# $(call build,<folder under build/>,<CMake options>,<targets>)
define build
	cmake -S . -B build/$1 -G Ninja --log-level=NOTICE $2
	cmake --build build/$1 -j $(JOBS) --target $3
endef
# $(call install,<folder under build/>,<pip's options>) builds the wheel there, and installs it.
define install
	rm -rf build/$1/dist
	$(VENV)/pip wheel -q --no-build-isolation --no-deps -C build-dir=build/$1 $2 -w build/$1/dist .
	$(VENV)/pip install -q --force-reinstall --no-deps build/$1/dist/*.whl
endef
TEST_OPTIONS := -DFUSEDOPS_TESTS=ON -DFUSEDOPS_WERROR=ON
# With nvcc at hand, the tests compile the CUDA back end too.
NVCC := $(realpath $(shell command -v nvcc))
WITH_CUDA := -DFUSEDOPS_CUDA=$(if $(NVCC),ON,OFF)
CTEST := ctest -j $(JOBS) --output-on-failure --no-tests=error --progress
# Under a sanitizer or an emulator, the simulated chips run one type and no large tensor, and
# the other devices run large tensors in one type.
SLOW_WHEN_SIMULATED := /sim[0-9b]+_(inexact|float)|(Large|EveryValue|SumsStay|ARowsBits).*/sim|Large.*_float
# Sizes and layouts test addressing, which inexact arithmetic does not change.
ONLY_IN_FULL := (Large|Layout).*inexact

.PHONY: demo test test-full test-cpp test-sanitize test-python test-arm lint format bench bench-ascsim \
        bench-ascend bench-model bench-training calibrate example cann-package npu-check clean cxx-packages test-packages test-build package \
        install
.NOTPARALLEL:

demo: cxx-packages
	$(call build,release,,fusedops_cli)
	build/release/bin/fusedops demo

# pip uses one core, so it installs while the C++ tests build.
test: test-packages $(VENV)/pip
	@printf '%s\n' .venv/has-test test-build | xargs -n 1 -P 2 $(MAKE) --no-print-directory
	@$(MAKE) --no-print-directory test-cpp lint test-python

test-full: test test-sanitize test-arm
	$(CTEST) --test-dir build/test -R '$(ONLY_IN_FULL)'

test-cpp: test-build
	$(CTEST) --test-dir build/test -E '$(ONLY_IN_FULL)'

test-sanitize: test-packages
	$(call build,sanitize,$(TEST_OPTIONS) -DFUSEDOPS_SANITIZE=ON -DFUSEDOPS_CLI=OFF \
	    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1",fusedops_tests ascsim_tests)
	$(CTEST) --test-dir build/sanitize -E '$(SLOW_WHEN_SIMULATED)'

# The wheel is made of the objects that the C++ tests use.
test-python: test-build .venv/has-test
	$(call install,test,-C cmake.define.FUSEDOPS_CLI=ON)
	$(VENV)/pytest -q -n $(JOBS) --dist worksteal

test-arm: cxx-packages
	@scripts/need-packages.sh g++-aarch64-linux-gnu qemu-user
	@scripts/arm-sysroot.sh build/arm-sysroot $(ARM_LIBRARIES)
	$(call build,arm,$(TEST_OPTIONS) -DFUSEDOPS_CLI=OFF --toolchain $(CURDIR)/cmake/aarch64.cmake \
	    -DFUSEDOPS_ARM_SYSROOT=$(CURDIR)/build/arm-sysroot,fusedops_tests ascsim_tests)
	$(CTEST) --test-dir build/arm -E '$(SLOW_WHEN_SIMULATED)'

CXX_FILES = $(shell find ascsim bench cli examples harness include python src tests \
                         -name build -prune -o -regex '.*\.\(h\|c\|cpp\|cu\|cuh\)' -print)

# build/lint is only configured, to give clang-tidy the flags of every file. It cannot read src/ascend/package/
# without CANN's headers, or harness/device/gpu.cpp without CUDA's. It reads src/cuda/ as built for the host.
UNTIDY := src/ascend/package/% $(if $(NVCC),,harness/device/gpu.cpp)
TIDY_FLAGS := -idirafter$(shell $(CXX) -print-file-name=include) -DFUSEDOPS_CUDA \
              $(if $(NVCC),-idirafter$(dir $(NVCC))../include)
lint: test-packages .venv/has-test
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	@echo "clang-format and clang-tidy"
	@$(VENV)/clang-format --dry-run --Werror $(CXX_FILES)
	@cmake -S . -B build/lint -G Ninja --log-level=NOTICE -DFUSEDOPS_TESTS=ON \
	    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DFUSEDOPS_TORCH_PYTHON=$(CURDIR)/$(VENV)/python
	@echo $(filter-out $(UNTIDY),$(filter %.cpp %.cu,$(CXX_FILES))) | \
	    xargs -n 1 -P $(JOBS) $(VENV)/clang-tidy -p build/lint --quiet $(TIDY_FLAGS:%=--extra-arg=%)

format: .venv/has-test
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format
	@$(VENV)/clang-format -i $(CXX_FILES)

# For a part of it, add for example BENCH="--parts peers --dtypes bfloat16".
bench: .venv/has-bench install
	$(call build,release,,fusedops_roof)
	$(VENV)/python -m bench $(BENCH)

# For another model or device, add for example BENCH="Qwen/Qwen3.5-0.8B --device cuda".
bench-model: .venv/has-bench install
	$(VENV)/python -m bench.model $(or $(BENCH),bench/model/qwen3.5-four-layers --seeded)

bench-training: .venv/has-bench install
	$(VENV)/python -m bench.training $(BENCH)

bench-ascsim: cxx-packages
	$(call build,release,,ascsim_add_2201 ascsim_add_3510)
	@build/release/ascsim/ascsim_add_2201 && build/release/ascsim/ascsim_add_3510

# For one table, add for example BENCH="roof 512".
bench-ascend: cxx-packages
	$(call build,release,,bench_ascend)
	@build/release/bench/ascend/bench_ascend $(BENCH)

calibrate: cxx-packages .venv/has-bench
	$(call build,release,,calibrate_2201 calibrate_3510)
	$(VENV)/python ascsim/calibration/calibrate.py $(BENCH)

example: .venv/has-example install
	$(VENV)/python examples/real_activations.py
	$(VENV)/python examples/patched_model.py

# For fewer chips, add for example CHIPS=ascend910b.
CHIPS ?= ascend910b;ascend910_93;ascend950
cann-package:
	@# CANN copies the kernels only once, and would miss a change.
	rm -rf build/cann
	cmake -S . -B build/cann -DFUSEDOPS_CANN=ON -DFUSEDOPS_CLI=OFF "-DASCEND_COMPUTE_UNIT=$(CHIPS)"
	cmake --build build/cann -j $(JOBS) --target binary
	cmake --build build/cann -j $(JOBS) --target package
	@echo "To install it, run" build/cann/custom_opp_*.run

# It writes only under build/. PYTHON must have torch_npu.
NPU := $(CURDIR)/build/npu
npu-check: cann-package
	cmake -S . -B $(NPU) -DFUSEDOPS_TESTS=ON -DFUSEDOPS_CLI=OFF -DFUSEDOPS_CANN_HOME=$$ASCEND_HOME_PATH
	cmake --build $(NPU) -j $(JOBS) --target npu_check
	build/cann/custom_opp_*.run --install-path=$(NPU)/opp
	@# The cases need no Python, so they run even if this fails.
	-$(PYTHON) -m pip install -q --upgrade --no-deps --target $(NPU)/python .
	ASCEND_CUSTOM_OPP_PATH=$(NPU)/opp/vendors/fusedops PYTHONPATH=$(NPU)/python:$$PYTHONPATH \
	    scripts/npu-report.sh $(NPU)/tests/npu_check $(PYTHON) $(NPU)/report.md

clean:
	rm -rf build dist

cxx-packages:
	@scripts/need-packages.sh $(CXX_PACKAGES)

test-packages: cxx-packages
	@scripts/need-packages.sh $(TEST_PACKAGES)

test-build: test-packages
	$(call build,test,$(TEST_OPTIONS) $(WITH_CUDA),all)

install: cxx-packages .venv/has-build
	$(call install,wheel)

package: install
	mkdir -p dist
	cp build/wheel/dist/*.whl dist

$(VENV)/pip:
	@# torch.compile needs Python's headers.
	@$(PYTHON) -c "import ensurepip, sysconfig; open(sysconfig.get_path('include') + '/Python.h')" \
	    2>/dev/null || scripts/need-packages.sh python3-venv python3-dev
	@echo "Creating the Python environment .venv"
	$(PYTHON) -m venv .venv
	$(VENV)/pip install -q "pip>=25.1"

.venv/has-%: pyproject.toml | $(VENV)/pip
	@echo "Installing pyproject.toml's '$*' group into .venv (PyTorch takes a few minutes)"
	$(VENV)/pip install -q --group $*
	@touch $@
