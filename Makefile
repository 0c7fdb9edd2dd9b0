VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
ARCH ?= $(shell uname -m)

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-format-truncation
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -DHOTWALK_VERSION='"$(VERSION)"' -I. -Iuser -isystem $(BUILD) $(WARNINGS)
HARDENING := -fstack-protector-strong -D_FORTIFY_SOURCE=2
LIBRARIES := -lbpf -ldw -lelf -lz -liberty -ljansson -lcap -lunistring
BPF_FLAGS = -target bpf -O2 -g -Wall -Werror -D__TARGET_ARCH_$(ARCH) -I.

SOURCES := $(wildcard arch/*.c arch/*/*.c user/*/*.c)
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

.DELETE_ON_ERROR:
.PHONY: all demo install uninstall clean

all: $(BUILD)/hotwalk

$(BUILD)/hotwalk: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(HARDENING) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/capture.bpf.o: bpf/capture.bpf.c $(wildcard bpf/*.h vmlinux/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $(BUILD)/capture.unlinked.o $<
	$(BPFTOOL) gen object $@ $(BUILD)/capture.unlinked.o

$(BUILD)/capture.skel.h: $(BUILD)/capture.bpf.o
	$(BPFTOOL) gen skeleton $< name capture_bpf > $@

$(BUILD)/user/capture/capture.o: $(BUILD)/capture.skel.h
$(BUILD)/user/output/flame_graph.o: $(wildcard user/output/page/*)

demo:
	@deploy/dependencies.sh build demo
	@$(MAKE) -s -j$(shell nproc)
	javac -d $(BUILD)/demo tests/workloads/Javac.java
	$(BUILD)/hotwalk -i 1ms -f hotwalk-demo.html -- java -cp $(BUILD)/demo Javac 10
	@echo "Open $(CURDIR)/hotwalk-demo.html in a browser."

install: $(BUILD)/hotwalk
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/hotwalk

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/hotwalk

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d)
