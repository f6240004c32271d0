# Builds and verifies the packages. A tag such as v0.1.0 also attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  android:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Set up
        run: |
          make models
          scripts/install_packages.sh kotlin
          pip install -r packaging/requirements.txt
      # The runner's NDK is in ANDROID_NDK_HOME.
      - run: python packaging/package.py android
      - name: Archive
        working-directory: build/packages
        run: zip -r -m tensorflowlite_c-android.zip tensorflowlite_c
      - uses: actions/upload-artifact@v5
        with:
          name: android
          path: build/packages
          if-no-files-found: error

  ios:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Set up
        run: |
          brew install flatbuffers ninja
          pip install -r packaging/requirements.txt
      - run: python packaging/package.py ios
      - name: Link a Swift program with it
        run: |
          echo 'import TensorFlowLiteC; print(String(cString: TfLiteVersion()))' >"$RUNNER_TEMP/main.swift"
          xcrun --sdk iphoneos swiftc -target arm64-apple-ios14.0 -o "$RUNNER_TEMP/main" \
            -F build/packages/TensorFlowLiteC.xcframework/ios-arm64 "$RUNNER_TEMP/main.swift"
      - name: Archive
        working-directory: build/packages
        run: zip -r -m TensorFlowLiteC.xcframework.zip TensorFlowLiteC.xcframework
      - uses: actions/upload-artifact@v5
        with:
          name: ios
          path: build/packages
          if-no-files-found: error

  wheels:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.10", "3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.runner }}
    # Debian 12, whose C library sets how old a system the wheels run on.
    container: python:${{ matrix.python }}-bookworm
    steps:
      - uses: actions/checkout@v5
      - name: Set up
        run: |
          scripts/install_packages.sh build graph python
          pip install auditwheel build patchelf
      - run: python -m build --wheel
      - run: auditwheel repair --wheel-dir wheelhouse dist/*.whl
      - run: scripts/check_wheel.sh wheelhouse/*.whl
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: wheelhouse
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [android, ios, wheels]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: packages
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes packages/*
