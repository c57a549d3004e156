# make demo   takes a sample through the whole cycle
# make test   runs every check
# make bench  measures coverage, time and memory; BENCH='--help' lists the parts and options
# make csmith compares the interpreter with the C compiler on 500 random programs
# Each installs the system packages that it lacks.

PYTHON_ENVIRONMENT := target/python
PYTHON := $(PYTHON_ENVIRONMENT)/bin/python
PYTHON_READY := $(PYTHON_ENVIRONMENT)/ready

.PHONY: build demo test lint lint-rust lint-c lint-python bench csmith clean
.PHONY: packages-use packages-test packages-bench

build: packages-use
	cargo build --release --locked

demo: build
	@PATH="$(CURDIR)/target/release:$$PATH" samples/demo

test: lint
	cargo test --workspace --locked --profile checked

csmith: packages-test
	DTL_CSMITH_PROGRAMS=500 cargo test --locked --profile checked --workspace --test frontend --test generator random_programs

lint: lint-rust lint-c lint-python

lint-rust: packages-test
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

# The files of the runtime are parts of one C file, in this order.
RUNTIME = prelude.h system.c memory.c report.c call.c check.c stub.c isolate.c interpose.c intercept.c device.c

lint-c: packages-test
	$(CC) -Wall -Wextra -Werror -fsyntax-only samples/*/*.c
	for main in 'verdict.c cunit.c' 'verdict.c tap.c' 'observe.h observe.c'; do \
	  (cd runtime && cat $(RUNTIME) $$main) | $(CC) -std=c89 -Wall -Wextra -Werror -fsyntax-only -x c - || exit 1; \
	done

lint-python: $(PYTHON_READY)
	$(PYTHON) -m ruff format --check --no-cache tests/bench
	$(PYTHON) -m ruff check --no-cache tests/bench
	$(PYTHON) -m mypy --config-file tests/bench/pyproject.toml --cache-dir target/mypy tests/bench

bench: build packages-bench $(PYTHON_READY)
	@PYTHONPATH=tests $(PYTHON) -B -m bench $(BENCH)

$(PYTHON_READY): tests/bench/requirements.txt
	@.ci/install python
	python3 -m venv --clear $(PYTHON_ENVIRONMENT)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

packages-use packages-test packages-bench: packages-%:
	@.ci/install $*

clean:
	cargo clean
