# Tests, benchmarks and linters. The top Makefile includes this.
TEST_BUILD := $(BUILD)/tests
PYTHON := PYTHONPATH=tests PYTHONDONTWRITEBYTECODE=1 python3
JDK_HOME = $(shell $(PYTHON) -m support.jdks)
SIGN_RETURNS := $(if $(filter aarch64,$(ARCH)),-mbranch-protection=standard)
JNI_FLAGS = -isystem $(JDK_HOME)/include -isystem $(JDK_HOME)/include/linux
SANITIZE := -O1 -g -DHOTWALK_SANITIZED -fsanitize=address,undefined -fno-sanitize-recover=all

LIBRARY_SOURCES := $(filter-out user/cli/main.c,$(SOURCES))
SANITIZED_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/sanitized/%.o) $(MESSAGES:%=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(TEST_BUILD)/unit/%,$(wildcard tests/unit/*.c))
NATIVE_WORKLOADS := $(addprefix $(TEST_BUILD)/native/,embed libjni.so libplugin_one.so libplugin_two.so)
FUZZERS := $(patsubst tests/fuzz/%.c,$(TEST_BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))
FUZZED_SOURCES := tests/replay/fixture.c $(filter-out $(foreach part,agent cli dump record tui,user/$(part)/%),$(SOURCES))
JAVA_SOURCES := $(wildcard tests/workloads/*.java tests/workloads/*/*.java tests/tools/*.java)

.PHONY: test test-jvms test-deploy fuzz test-vm guest-programs test-programs workloads bench accuracy leaf-weights fixtures lint format

test:
	@deploy/dependencies.sh build test
	@$(MAKE) -s -j$(shell nproc) test-programs
	@$(PYTHON) tests/run.py $(TESTS)

test-jvms:
	@deploy/dependencies.sh build test jvms
	@$(MAKE) -s -j$(shell nproc) test-programs $(TEST_BUILD)/recover-symbols
	@$(PYTHON) tests/run.py --jvms $(TESTS)

test-deploy:
	@deploy/dependencies.sh build test static deb deploy
	@$(MAKE) -s -j$(shell nproc) workloads $(BUILD)/static/hotwalk-$(ARCH)
	@$(PYTHON) tests/run.py --deploy $(TESTS)

fuzz:
	@deploy/dependencies.sh build test fuzz
	@$(MAKE) -s -j$(shell nproc) workloads $(FUZZERS)
	@$(PYTHON) -m fuzz.run $(ARGS)

test-vm: guest-programs
	@$(PYTHON) -m vm.run $(if $(KERNEL),--kernel $(KERNEL)) $(addprefix --guest ,$(GUESTS)) $(TESTS)

guest-programs:
	@deploy/dependencies.sh build test static vm >&2
	@$(MAKE) -s -j$(shell nproc) $(TEST_BUILD)/classes/.built $(BUILD)/static/hotwalk-x86_64 $(BUILD)/static/hotwalk-aarch64 \
		STATIC_EXTRAS='$(NATIVE_WORKLOADS:$(BUILD)/%=%) tests/record-fixture' >&2

fixtures: guest-programs
bench accuracy fixtures:
	@deploy/dependencies.sh build test $(filter accuracy,$@)
	@$(MAKE) -s -j$(shell nproc) workloads $(addprefix $(TEST_BUILD)/,floor record-fixture judge-leaves)
	@$(PYTHON) -m $(if $(filter bench,$@),bench,$(if $(filter accuracy,$@),bench.accuracy,replay.record)) $(ARGS)

# Debian's NumPy is for Debian's Python, which need not be the first on the path.
leaf-weights:
	@deploy/dependencies.sh build test accuracy weights
	@$(MAKE) -s -j$(shell nproc) workloads $(TEST_BUILD)/judge-leaves
	@$(PYTHON:python3=/usr/bin/python3) -m bench.leaf_weights $(BUILD)/leaf-examples

SOURCE_FILES = $(shell find arch bpf deploy tests user vmlinux -name '*.$(1)')
FORMATTED_BY_CLANG = $(foreach type,c h java,$(call SOURCE_FILES,$(type)))
FORMATTED_BY_PRETTIER = eslint.config.js $(foreach type,js css html,$(call SOURCE_FILES,$(type)))
PRETTIER := node_modules/.bin/prettier --log-level warn --print-width 110
BLACK := black --quiet --line-length 110
TIDIED = $(filter-out bpf/%,$(call SOURCE_FILES,c))

lint:
	@deploy/dependencies.sh build test lint
	@$(MAKE) -s -j$(shell nproc) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' $(BUILD)/strict/hotwalk
	@$(MAKE) -s -j$(shell nproc) $(TIDIED:%=$(BUILD)/tidy/%.ok)
	clang-tidy --quiet --checks='-bugprone-reserved-identifier,-cert-dcl*,-misc-unused-parameters' bpf/capture.bpf.c -- $(BPF_FLAGS) 2>/dev/null
	@clang-format --dry-run --Werror $(FORMATTED_BY_CLANG)
	$(PYTHON) tests/tools/check_includes.py
	$(PYTHON) -m support.workloads -Werror
	shellcheck .ci/run $(call SOURCE_FILES,sh)
	$(BLACK) --check --diff tests
	flake8 --max-line-length 130 --extend-ignore E203 tests
	node_modules/.bin/eslint .
	node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --target es2022 user/output/page/*.js
	$(PRETTIER) --check $(FORMATTED_BY_PRETTIER)

$(BUILD)/tidy/%.ok: % $(call SOURCE_FILES,h) .clang-tidy | $(GENERATED)
	clang-tidy --quiet $< -- $(PROJECT_FLAGS) $(JNI_FLAGS) -w 2>/dev/null
	mkdir -p $(@D) && touch $@

format:
	@clang-format -i $(FORMATTED_BY_CLANG)
	@$(BLACK) tests
	@$(PRETTIER) --write $(FORMATTED_BY_PRETTIER)

workloads: $(BUILD)/hotwalk $(TEST_BUILD)/classes/.built $(NATIVE_WORKLOADS)
test-programs: workloads $(UNIT_TESTS) $(TEST_BUILD)/replay-fixture $(addprefix $(TEST_BUILD)/,native/stand_in native/musl_threads native/musl_calls find-slot judge-leaves)

$(TEST_BUILD)/classes/.built: $(JAVA_SOURCES) tests/support/workloads.py
	$(PYTHON) -m support.workloads
	touch $@

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

$(BUILD)/sanitized/user/output/page.o: $(wildcard user/output/page/*)

$(BUILD)/sanitized/libhotwalk.a: $(SANITIZED_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(TEST_BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized/libhotwalk.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBRARIES) -lcmocka -lcapstone

$(TEST_BUILD)/replay-fixture: $(addprefix $(BUILD)/sanitized/,tests/replay/replay.o tests/replay/fixture.o libhotwalk.a)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBRARIES)

$(TEST_BUILD)/record-fixture: $(addprefix $(BUILD)/,tests/replay/record.o tests/replay/fixture.o $(LIBRARY_SOURCES:.c=.o) $(MESSAGES:=.o))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(TEST_BUILD)/judge-leaves: $(addprefix $(BUILD)/,tests/tools/judge_leaves.o tests/tools/hidden_records.o tests/tools/leaf_examples.o $(LIBRARY_SOURCES:.c=.o) $(MESSAGES:=.o))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/fuzzed/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CLANG) $(PROJECT_FLAGS) -Wno-everything -Werror=incompatible-pointer-types $(SANITIZE) -fsanitize=fuzzer-no-link -MD -MP -c -o $@ $<

$(TEST_BUILD)/fuzz/%: $(BUILD)/fuzzed/tests/fuzz/%.o $(FUZZED_SOURCES:%.c=$(BUILD)/fuzzed/%.o) $(MESSAGES:%=$(BUILD)/%.o)
	@mkdir -p $(@D)
	$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(TEST_BUILD)/find-slot: $(addprefix $(BUILD)/sanitized/,tests/tools/find_slot.o libhotwalk.a)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBRARIES)

$(TEST_BUILD)/recover-symbols: $(addprefix $(BUILD)/sanitized/,tests/tools/recover_symbols.o libhotwalk.a)
	$(CC) $(SANITIZE) -o $@ $^ $(LIBRARIES)

$(TEST_BUILD)/native/stand_in: tests/workloads/native/stand_in.c
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE -o $@ $<

$(TEST_BUILD)/native/musl_%: tests/workloads/native/musl_%.c
	@mkdir -p $(@D)
	musl-gcc -O2 -D_GNU_SOURCE -o $@ $<

$(TEST_BUILD)/floor: tests/bench/floor.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) -o $@ $< -lbpf

$(TEST_BUILD)/native/embed: tests/workloads/native/embed.c
	@mkdir -p $(@D)
	$(CC) -O2 $(SIGN_RETURNS) $(JNI_FLAGS) -o $@ $<

$(TEST_BUILD)/native/libjni.so: tests/workloads/native/jni.c tests/workloads/native/bare.c
	@mkdir -p $(@D)
	$(CC) -O2 $(SIGN_RETURNS) -fPIC -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables -c -o $(@D)/bare.o $(word 2,$^)
	$(CC) -O2 $(SIGN_RETURNS) -fPIC -shared $(JNI_FLAGS) -o $@ $< $(@D)/bare.o

$(TEST_BUILD)/native/libplugin_%.so: tests/workloads/native/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 $(SIGN_RETURNS) -fPIC -shared -DFUNCTION=plugin_$* -o $@ $<

.SECONDARY:
-include $(shell find $(BUILD)/sanitized $(BUILD)/fuzzed $(TEST_BUILD) -name '*.d' 2>/dev/null)
