PYTHON ?= python3
BIN := .venv/bin

# torch only exports the embedding model, so its CPU build is enough. On Linux, pip's default is
# the CUDA build, several GB larger: set TORCH_INDEX to PyTorch's CPU index, or a mirror of it.
export TORCH := torch==2.13.0
export TORCH_INDEX

.PHONY: setup lint test stack-tools test-stack demo vllm

setup: .venv/.installed

.venv/.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $${TORCH_INDEX:+--index-url "$$TORCH_INDEX"} $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev,documents]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -q -n 2

stack-tools:
	tests/stack/tools/install.sh

test-stack: setup stack-tools
	$(BIN)/pytest -q -n 2 --dist loadfile -m stack

demo: setup $(if $(filter-out none,$(MODEL)),vllm)
	@PATH="$$PATH:$(CURDIR)/.tools/server/bin" $(BIN)/python examples/demo.py $(MODEL) $(MODEL_FLAGS)

# vLLM wants a CUDA torch of its own, so unless it is on PATH it gets its own environment.
vllm:
	@command -v vllm >/dev/null || test -x .tools/server/bin/vllm || \
	  { $(PYTHON) -m venv .tools/server && .tools/server/bin/pip install '.[vllm]'; }
