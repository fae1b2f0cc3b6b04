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
# $(call together,<two targets>), for a target that uses one core.
together = @printf '%s\n' $1 | xargs -n 1 -P 2 $(MAKE) --no-print-directory
TEST_OPTIONS := -DFUSEDOPS_TESTS=ON -DFUSEDOPS_WERROR=ON
# With nvcc at hand, the tests compile the CUDA back end too: for sm_90, and test-full for sm_80.
NVCC := $(realpath $(shell command -v nvcc))
WITH_CUDA := -DFUSEDOPS_CUDA=$(if $(NVCC),ON -DCMAKE_CUDA_ARCHITECTURES="$(or $(CUDAARCHS),90)",OFF)
# Tests share the cores, so a thread that waits must not spin.
CTEST := OMP_WAIT_POLICY=passive ctest -j $(JOBS) --output-on-failure --no-tests=error --progress
# Each property draws 400 cases in test-full's last run of them.
FEWER_CASES := RC_PARAMS="$${RC_PARAMS:-seed=1 max_success=80}"
# Inductor need not try whether the compiler knows this CPU's vectors, which takes it long.
pytest = OMP_WAIT_POLICY=passive TORCHINDUCTOR_VEC_ISA_OK=1 $1/pytest -q -n $(JOBS) --dist worksteal
# Under a sanitizer or an emulator, the simulated chips run one type and no large tensor, and
# the other devices run large tensors in one type, and the operators with a state in two.
SLOW_WHEN_SIMULATED := /sim[0-9b]+_(inexact|float)|(Large|EveryValue|SumsStay|ARowsBits).*/sim|Large.*_float|WithState.*_float16
# Sizes and layouts test addressing, which is the same in inexact arithmetic, and in both 16-bit types.
# Inexact arithmetic is in float32 for every type, so one type shows it.
# The operators with a state are slow to simulate, so their properties run there in one type.
ONLY_IN_FULL := inexact_(bfloat16|float16)|(Large|Layout|ARowsBits).*(inexact|_float16)
ONLY_IN_FULL := $(ONLY_IN_FULL)|WithState.(Any|ASeq|Neither|.*Bound).*/sim[0-9b]+_float|(ASeq|Neither).*inexact|OneKey.*/sim

# The simulator takes longest over these, so they run there in one type.
ONLY_IN_FULL := $(ONLY_IN_FULL)|(Large|TheNormsGates|ElementwiseLayouts).*/sim[0-9b]+_(inexact_)?float

.PHONY: demo test test-full test-cpp test-sanitize test-python test-oldest test-vllm test-arm lint \
        lint-python lint-cpp format bench bench-ascsim bench-ascend bench-layer bench-peers \
        bench-model bench-vllm bench-training calibrate example cann-package npu-check clean \
        cxx-packages test-packages test-build test-wheel package install peers vllm charts
.NOTPARALLEL:

demo: cxx-packages
	$(call build,release,,fusedops_cli)
	build/release/bin/fusedops demo

test: test-packages $(VENV)/pip
	$(call together,.venv/has-test test-build)
	@$(MAKE) --no-print-directory test-cpp lint test-python

test-full: test test-sanitize test-arm test-oldest test-vllm
	$(CTEST) --test-dir build/test
	$(call pytest,$(VENV)) -m full
	@$(MAKE) --no-print-directory lint-cpp BATCHES=OFF
ifdef NVCC
	$(call build,sm80,-DFUSEDOPS_WERROR=ON -DFUSEDOPS_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=80-real,fusedops_cuda)
endif

test-cpp: test-build
	$(FEWER_CASES) $(CTEST) --test-dir build/test -E '$(ONLY_IN_FULL)'

test-sanitize: test-packages
	$(call build,sanitize,$(TEST_OPTIONS) -DFUSEDOPS_SANITIZE=ON -DFUSEDOPS_CLI=OFF \
	    -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1",fusedops_tests ascsim_tests)
	$(FEWER_CASES) $(CTEST) --test-dir build/sanitize -E '$(SLOW_WHEN_SIMULATED)'

# The wheels are made of the objects that the C++ tests use.
test-wheel: test-build .venv/has-test
	$(call install,test,-C cmake.define.FUSEDOPS_CLI=ON)
	$(VENV)/pip wheel -q --no-build-isolation --no-deps -C build-dir=../build/test \
	    -C cmake.define.FUSEDOPS_ONLY_ASCSIM=OFF -w build/test/dist ./ascsim
	$(VENV)/pip install -q --force-reinstall --no-deps build/test/dist/ascsim-*.whl

test-python: test-wheel
	$(call pytest,$(VENV)) -m "not full"

# The same wheels, with the oldest versions that pyproject.toml declares.
OLDEST = $(shell grep -oE '(torch|transformers)>=[0-9.]+' pyproject.toml | sort -u | tr '>' =)
OLDEST_PYTHON ?= $(or $(shell PYENV_VERSION=3.10 python3.10 -c 'import sys; print(sys.executable)'),$(PYTHON))
test-oldest: test-wheel
	$(OLDEST_PYTHON) -m venv build/oldest
	$(VENV)/pip --python build/oldest install -q --group pytest $(OLDEST)
	$(VENV)/pip --python build/oldest install -q --force-reinstall --no-deps build/test/dist/*.whl
	$(call pytest,build/oldest/bin)

# vLLM needs its own versions of PyTorch and Transformers.
build/vllm/has-vllm: pyproject.toml | $(VENV)/pip
	@echo "Installing vLLM into build/vllm (it takes several minutes)"
	@scripts/need-packages.sh libnuma1
	$(PYTHON) -m venv build/vllm
	scripts/vllm-env.sh $(VENV)/pip build/vllm
	@touch $@

vllm: build/vllm/has-vllm install
	$(VENV)/pip --python build/vllm install -q --force-reinstall --no-deps build/wheel/dist/*.whl

test-vllm: vllm
	build/vllm/bin/pytest -q tests/vllm

test-arm: cxx-packages
	@scripts/need-packages.sh g++-aarch64-linux-gnu qemu-user
	@scripts/arm-sysroot.sh build/arm-sysroot $(ARM_LIBRARIES)
	$(call build,arm,$(TEST_OPTIONS) -DFUSEDOPS_CLI=OFF --toolchain $(CURDIR)/cmake/aarch64.cmake \
	    -DFUSEDOPS_ARM_SYSROOT=$(CURDIR)/build/arm-sysroot,fusedops_tests ascsim_tests)
	@# A death test starts its program again, which qemu-user cannot do.
	$(FEWER_CASES) $(CTEST) --test-dir build/arm -E '$(SLOW_WHEN_SIMULATED)|DeathTest'

CXX_FILES = $(shell find ascsim bench cli examples harness include python src tests \
                         -name build -prune -o -regex '.*\.\(h\|c\|cpp\|cu\|cuh\)' -print)

lint: test-packages .venv/has-test
	$(call together,lint-python lint-cpp)

lint-python: .venv/has-test
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy

# build/lint is only configured, to give clang-tidy the flags of every file. It reads src/cuda/ as built
# for the host, and cannot read the one that needs CANN's generated code or, without nvcc, CUDA's headers.
UNTIDY := src/ascend/package/platform.cpp $(if $(NVCC),,harness/device/gpu.cpp)
TIDY_FLAGS := -idirafter$(shell $(CXX) -print-file-name=include) -DFUSEDOPS_CUDA \
              $(if $(NVCC),-idirafter$(dir $(NVCC))../include)
# It reads files in the batches that CMake compiles, unless BATCHES=OFF.
BATCHES := ON
lint-cpp: test-packages .venv/has-test
	@echo "clang-format and clang-tidy"
	@$(VENV)/clang-format --dry-run --Werror $(CXX_FILES)
	@rm -rf build/lint
	@cmake -S . -B build/lint -G Ninja --log-level=NOTICE -DFUSEDOPS_TESTS=ON -DFUSEDOPS_BATCHES=$(BATCHES) \
	    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DFUSEDOPS_TORCH_PYTHON=$(CURDIR)/$(VENV)/python
	@scripts/tidy.sh build/lint $(JOBS) "$(filter-out $(UNTIDY),$(filter %.cpp %.cu,$(CXX_FILES)))" \
	    $(VENV)/clang-tidy $(TIDY_FLAGS:%=--extra-arg=%)

format: .venv/has-test
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format
	@$(VENV)/clang-format -i $(CXX_FILES)

# To update the manual: `make bench FUSEDOPS_RESULTS=docs/results`, and then `make charts`.
bench: export FUSEDOPS_RESULTS ?= build/results
bench-%: export FUSEDOPS_RESULTS ?= build/results

charts: .venv/has-bench
	$(VENV)/python -m bench.chart

# For a part of it, add for example BENCH="--parts peers --dtypes bfloat16".
bench: .venv/has-bench install
	$(call build,release,,fusedops_roof)
	$(VENV)/python -m bench $(BENCH)

# For another model or device, add for example BENCH="Qwen/Qwen3.5-0.8B --device cuda".
bench-model: .venv/has-bench install
	$(VENV)/python -m bench.model $(or $(BENCH),bench/model/qwen3.5-four-layers --seeded)

bench-vllm: vllm
	build/vllm/bin/python -m bench.model --engine vllm \
	    $(or $(BENCH),bench/model/qwen3.5-four-layers --seeded --prompts 4 --pairs 4)

# The peers have an environment of their own: vLLM's kernels need one version of PyTorch. They name
# a build of it that only PyTorch's own index has, so they come without their dependencies.
build/peers/has-peers: pyproject.toml | $(VENV)/pip
	@echo "Installing the peers into build/peers (PyTorch takes a few minutes)"
	@scripts/need-packages.sh libnuma1
	$(PYTHON) -m venv build/peers
	$(VENV)/pip --python build/peers install -q --group peers
	-$(VENV)/pip --python build/peers install -q --no-deps --group vllm-kernels
	@touch $@

peers: build/peers/has-peers install
	$(VENV)/pip --python build/peers install -q --force-reinstall --no-deps build/wheel/dist/*.whl

# `make bench` with vLLM's kernels among the peers.
bench-peers: peers
	build/peers/bin/python -m bench --parts peers --dtypes bfloat16 $(BENCH)

# Every contestant gets huge pages.
bench-layer: peers
	THP_MEM_ALLOC_ENABLE=1 build/peers/bin/python -m bench.layer $(BENCH)

bench-training: .venv/has-bench install
	$(VENV)/python -m bench.training $(BENCH)

bench-ascsim: cxx-packages
	$(call build,release,,ascsim_add_2201 ascsim_add_3510)
	@build/release/ascsim/ascsim_add_2201 && build/release/ascsim/ascsim_add_3510

# For one table, add for example BENCH="roof 512".
bench-ascend: cxx-packages
	$(call build,release,,bench_ascend)
	@build/release/bench/ascend/bench_ascend $(BENCH)

# With BENCH=--fit it prints the constants that fit best.
calibrate: cxx-packages .venv/has-bench
	$(call build,release,,calibrate_2201 calibrate_3510)
	$(VENV)/python ascsim/calibration/calibrate.py $(BENCH)

example: .venv/has-example install
	$(VENV)/python examples/real_activations.py
	$(VENV)/python examples/patched_model.py
	$(VENV)/python examples/w8a8_ffn.py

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
