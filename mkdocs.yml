site_name: Landweave
site_dir: manual
# The manual ships in the plugin, so it must work from a folder and without a network.
use_directory_urls: false
strict: true
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
  include_homepage_in_sidebar: false
extra_css: [site/manual.css]
hooks: [tools/manual.py]
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Start:
      - Install: install.md
      - Tutorial: tutorial.md
      - Coming from another tool: switching.md
  - Get the data:
      - Download imagery: download.md
      - Use your own images: imagery.md
      - Classes and samples: classes.md
      - With few samples or none: starts.md
  - Make a map:
      - Make a map in the dock: live.md
      - Map a region: mapping.md
      - Fuse maps: fusion.md
      - Land use by parcel: parcels.md
      - Optical and thermal: optical-thermal.md
      - Change between two dates: change.md
      - Large jobs: large-jobs.md
  - Check it and hand it in:
      - Assess a map: accuracy.md
      - Label a sample: review.md
      - Verify with photos: photos.md
      - The report: report.md
  - Look up:
      - Algorithms and parameters: reference.md
      - How inputs are read: inputs.md
      - Formats and limits: formats.md
      - How good the methods are: evidence.md
      - Speed and memory: performance.md
      - Python library: library.md
      - Architecture: architecture.md
