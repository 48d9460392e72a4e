site_name: isokit
site_description: Does a multimodal model reason from what it sees?
site_dir: site
strict: true
# Links then work with no server. The search needs one, such as mkdocs serve.
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]

exclude_docs: |
  /reference.py
  /reference/columns.yaml
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Installing: index.md
      - Tutorial: tutorial.md
  - How to:
      - own-data.md
      - own-model.md
      - existing-replies.md
      - is-my-gap-real.md
      - why-a-gap.md
      - cost.md
      - many-machines.md
      - reports.md
      - explorer.md
      - extending.md
  - Background:
      - benchmarks.md
      - generated-problems.md
      - reading-answers.md
      - statistics.md
      - architecture.md
      - performance.md
      - limits.md
  - Reference:
      - reference/parameters.md
      - reference/commands.md
      - reference/columns.md
      - reference/python.md
