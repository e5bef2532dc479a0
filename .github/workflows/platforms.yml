name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  map:
    name: Set up and map on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel]
    env:
      PYTHONUTF8: "1"
      # As under a user name in Cyrillic, with a space.
      LANDWEAVE_ENGINE: ~/Иван Петров/landweave
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # This Python stands for QGIS's own: it has none of the engine's packages.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python tools/first_map.py
