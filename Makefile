VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CACHE := $(or $(HOTWALK_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hotwalk)
ARCH ?= $(shell uname -m)

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -DHOTWALK_VERSION='"$(VERSION)"' -I. -Iuser -isystem $(BUILD) $(WARNINGS)
HARDENING := -fstack-protector-strong -D_FORTIFY_SOURCE=2
LIBRARIES := -lbpf -ldw -lelf -lz -liberty -ljansson -lcap -lunistring -lprotobuf-c -lncursesw -ltinfo \
	-levent_openssl -levent_extra -levent_core -lssl -lcrypto -lm
BPF_FLAGS = -target bpf -O2 -g -Wall -Werror -D__TARGET_ARCH_$(ARCH) -I. $(addprefix -include ,$(wildcard bpf/events/*.h))

SOURCES := $(wildcard arch/*.c arch/*/*.c user/*/*.c)
MESSAGES := $(patsubst user/wire/%.proto,%.pb-c,$(wildcard user/wire/*.proto))
GENERATED = $(BUILD)/capture.skel.h $(MESSAGES:%=$(BUILD)/%.c)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(MESSAGES:%=$(BUILD)/%.o)

.DELETE_ON_ERROR:
.PHONY: all demo static FORCE install uninstall deb image clean

all: $(BUILD)/hotwalk

$(BUILD)/hotwalk: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.pb-c.c: user/wire/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=user/wire --c_out=$(@D) $<

$(BUILD)/%.pb-c.o: $(BUILD)/%.pb-c.c
	$(CC) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(HARDENING) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/capture.bpf.o: bpf/capture.bpf.c $(wildcard bpf/*.h bpf/*/*.h bpf/*/*/*.h vmlinux/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $(BUILD)/capture.unlinked.o $<
	$(BPFTOOL) gen object $@ $(BUILD)/capture.unlinked.o

$(BUILD)/capture.skel.h: $(BUILD)/capture.bpf.o
	$(BPFTOOL) gen skeleton $< name capture_bpf > $@

$(BUILD)/user/output/page.o: $(wildcard user/output/page/*)

demo:
	@deploy/dependencies.sh build demo
	@$(MAKE) -s -j$(shell nproc)
	javac -d $(BUILD)/demo tests/workloads/Javac.java
	$(BUILD)/hotwalk -i 1ms -f hotwalk-demo.html -- java -cp $(BUILD)/demo Javac 10
	@echo "Open $(CURDIR)/hotwalk-demo.html in a browser."

# Both are built against Debian 12's libraries, which are fetched into the cache. Asking for one file builds only it.
STATIC_PACKAGES := libc6-dev libgcc-12-dev libbpf-dev libelf-dev libdw-dev libiberty-dev libxxhash-dev zlib1g-dev \
	liblzma-dev libbz2-dev libjansson-dev libcap-dev libunistring-dev libprotobuf-c-dev libncurses-dev libevent-dev libssl-dev
static_build = $(MAKE) -s BUILD=$(BUILD)/static/$(1) ARCH=$(1) CFLAGS='-O2 -DHOTWALK_STATIC' \
	CC='$(CLANG) --target=$(1)-linux-gnu --sysroot=$(CACHE)/sysroot-$(1) -fuse-ld=lld -Qunused-arguments' \
	LDFLAGS='-static -s -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc' LIBRARIES='$(LIBRARIES) -llzma -lbz2'

static:
	@deploy/dependencies.sh build static
	@$(MAKE) -s -j$(shell nproc) $(BUILD)/static/hotwalk-x86_64 $(BUILD)/static/hotwalk-aarch64

$(BUILD)/static/hotwalk-%: FORCE
	deploy/debian-root.sh $(CACHE)/sysroot-$* bookworm $* $(STATIC_PACKAGES)
	+$(call static_build,$*) $(BUILD)/static/$*/hotwalk $(addprefix $(BUILD)/static/$*/,$(STATIC_EXTRAS))
	cp -p $(BUILD)/static/$*/hotwalk $@

# Each is a file, its place under the prefix, and its mode.
INSTALLED = $(BUILD)/hotwalk:bin/hotwalk:755 docs/hotwalk.1:share/man/man1/hotwalk.1:644 \
	deploy/completion.sh:share/bash-completion/completions/hotwalk:644
part = $(word $(1),$(subst :, ,$(2)))

install: $(BUILD)/hotwalk
	$(foreach each,$(INSTALLED),install -D -m $(call part,3,$(each)) $(call part,1,$(each)) $(DESTDIR)$(PREFIX)/$(call part,2,$(each)) &&) true

uninstall:
	rm -f $(foreach each,$(INSTALLED),$(DESTDIR)$(PREFIX)/$(call part,2,$(each)))

deb:
	@deploy/dependencies.sh build deb
	@$(MAKE) -s -j$(shell nproc)
	deploy/build-deb.sh $(VERSION) $(BUILD)

# Any of buildah, podman and docker will do.
IMAGE_BUILDER ?= $(firstword $(shell command -v buildah podman docker) buildah)
IMAGE ?= hotwalk:$(VERSION)

image:
	@deploy/dependencies.sh build static image
	@$(MAKE) -s -j$(shell nproc) $(BUILD)/static/hotwalk-$(ARCH)
	install -D -m 755 $(BUILD)/static/hotwalk-$(ARCH) $(BUILD)/image/hotwalk
	install -m 644 /etc/ssl/certs/ca-certificates.crt $(BUILD)/image/
	$(IMAGE_BUILDER) build --network none --platform linux/$(if $(filter aarch64,$(ARCH)),arm64,amd64) -t $(IMAGE) \
		-f deploy/Containerfile $(BUILD)/image

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d)
