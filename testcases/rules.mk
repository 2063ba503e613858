.PHONY: demo
demo:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(ON_ALL_CORES) all
	@scripts/demo.sh $(BUILD)
