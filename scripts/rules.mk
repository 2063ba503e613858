PREFIX ?= /usr/local
INSTALLED = $(patsubst $(BUILD)/%,%,$(PRODUCTS))

.PHONY: install uninstall deb
install: all
	@scripts/install.sh install "$(DESTDIR)$(PREFIX)" $(BUILD) $(INSTALLED)

uninstall:
	@scripts/install.sh uninstall "$(DESTDIR)$(PREFIX)"

deb: all
	@LLVM_CONFIG='$(LLVM_CONFIG)' scripts/make-deb.sh $(BUILD) $(INSTALLED)
