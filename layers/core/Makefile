# `sam build` runs this in a copy of this folder.
build-CoreLayer:
	python3 build.py "$(ARTIFACTS_DIR)"
