# make demo        takes a sample through the whole cycle
# make check       runs the formatter, the linter and the quick tests
# make test        runs every check
# make toolchains  runs the samples with gcc 15, a current clang and lcov 2; needs micromamba
# make bench       measures coverage, time and memory; BENCH='--help' lists the parts and options
# make csmith      compares the interpreter with the C compiler on 500 random programs
# Each installs the system packages that it lacks.

CARGO_TEST := cargo test --locked --profile checked
PYTHON_ENVIRONMENT := target/python
PYTHON := $(PYTHON_ENVIRONMENT)/bin/python
PYTHON_READY := $(PYTHON_ENVIRONMENT)/ready

.PHONY: build demo check test toolchains lint lint-rust lint-c lint-python bench csmith clean
.PHONY: packages-use packages-test packages-toolchains packages-bench

build: packages-use
	cargo build --release --locked

demo: build
	@PATH="$(CURDIR)/target/release:$$PATH" samples/demo

# These tests need no more than a user of DTL does.
check: packages-use lint-rust
	$(CARGO_TEST) --workspace --lib --test syntax --test covers --test language --test statechart

test: packages-test lint
	$(CARGO_TEST) --workspace

toolchains: packages-toolchains
	.ci/toolchains target/toolchains
	PATH="$(CURDIR)/target/toolchains/bin:$$PATH" $(CARGO_TEST) --workspace --test toolchains

csmith: packages-test
	DTL_CSMITH_PROGRAMS=500 $(CARGO_TEST) --workspace --test frontend --test generator random_programs

lint: lint-rust lint-c lint-python

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --workspace --test toolchains --locked -- -D warnings

# The files of the runtime are parts of one C file, in this order.
RUNTIME = prelude.h sandbox.h system.c memory.c report.c call.c check.c stub.c isolate.c sandbox.c interpose.c intercept.c device.c

lint-c: packages-use
	$(CC) -Wall -Wextra -Werror -fsyntax-only samples/*/*.c
	for main in 'verdict.c cunit.c' 'verdict.c tap.c' 'observe.h observe.c'; do \
	  (cd runtime && cat $(RUNTIME) $$main) | $(CC) -std=c89 -Wall -Wextra -Werror -fsyntax-only -x c - || exit 1; \
	done

lint-python: $(PYTHON_READY)
	$(PYTHON) -m ruff format --check --no-cache tests/bench tests/compatibility
	$(PYTHON) -m ruff check --no-cache tests/bench tests/compatibility
	$(PYTHON) -m mypy --config-file tests/bench/pyproject.toml --cache-dir target/mypy tests/bench

bench: build packages-bench $(PYTHON_READY)
	@PYTHONPATH=tests $(PYTHON) -B -m bench $(BENCH)

$(PYTHON_READY): tests/bench/requirements.txt
	@.ci/install python
	python3 -m venv --clear $(PYTHON_ENVIRONMENT)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

packages-use packages-test packages-toolchains packages-bench: packages-%:
	@.ci/install $*

clean:
	cargo clean
