# The Postgres to build for. Without it: the pg_config on PATH, or Debian's.
export PG_CONFIG
# Arguments for the server, pytest or the benchmarks, as in `make bench ARGS='reports --scale 0.1'`.
ARGS ?=

.PHONY: run test install bench package lint format setup stage program release-program web unit outside \
	extension-tests release-tests
# The steps share cargo's and apt's locks, and cargo already uses every core.
.NOTPARALLEL:

run: stage release-program
	scripts/run $(ARGS)

test: lint unit outside

install: release-program
	scripts/install

bench: stage release-program
	scripts/setup bench
	.venv/bin/python -m bench $(ARGS)

package: release-program
	scripts/package

lint: web
	scripts/lint

format:
	scripts/setup python
	cargo fmt --all
	.venv/bin/ruff format
	.venv/bin/ruff check --fix

setup:
	scripts/setup build

# A private copy of Postgres with a release build of the extension in it.
stage:
	scripts/stage

program: setup web
	cargo build --locked -p footfall-cli

release-program: setup web
	cargo build --locked --release -p footfall-cli

web:
	scripts/web build

unit: setup web
	cargo test --locked --workspace --exclude footfall
	scripts/web test

outside: stage program
	scripts/setup test
	.venv/bin/pytest -n auto $(ARGS)

# The tests that depend on the version of Postgres.
extension-tests: stage
	scripts/setup test
	.venv/bin/pytest -n auto -m 'not (client or release)' $(ARGS)

# Slow, and needs the newest Postgres staged as well: see .ci/run.
release-tests: stage package
	scripts/setup test
	.venv/bin/pytest -m release $(ARGS)
