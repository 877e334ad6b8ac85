# The manual as a site, built by Zensical. `make docs` writes it to site/, which needs no server and no network.
site_name: offblock
site_description: When each aircraft will leave, how sure that is, and why

theme:
  font: false
  icon:
    logo: lucide/plane-takeoff
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra:
  polyfills:
    - assets/iframe-worker.js

extra_css:
  - assets/tables.css

plugins:
  offline: {}
  search:
    # Chinese has no spaces, so each of its characters is searched for as a word.
    separator: '[\s\-_,;:!?=\[\]()\\"`/，。、：；？！（）“”]+|\.(?!\d)|(?<=[\u4e00-\u9fff])|(?=[\u4e00-\u9fff])'

# Only what a git host shows too, and with the same anchors.
markdown_extensions:
  pymdownx.highlight: {}
  pymdownx.superfences: {}
  tables: {}
  toc:
    permalink: true
    slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

nav:
  - Home: index.md
  - Start:
      - Tutorial: tutorial.md
      - 教程: tutorial.zh.md
      - Glossary: glossary.md
      - Accuracy: accuracy.md
      - Speed: speed.md
  - Jobs:
      - Controller:
          - Guide: guides/controller.md
          - reference/outlook.md
          - reference/recovery.md
          - reference/board.md
      - Apron planner:
          - Guide: guides/apron-planner.md
          - reference/stands.md
          - reference/resources.md
          - reference/handling.md
          - reference/compliance.md
      - Analyst:
          - Guide: guides/analyst.md
          - reference/workbench.md
          - reference/punctuality.md
          - reference/next-season.md
          - reference/causes.md
          - reference/risk.md
          - reference/networks.md
      - Data scientist:
          - Guide: guides/data-scientist.md
          - reference/forecasts.md
          - reference/learning.md
          - reference/backtests.md
          - reference/scale.md
          - reference/simulator.md
      - Administrator:
          - Guide: guides/administrator.md
          - reference/service.md
          - reference/feeds.md
          - reference/deployment.md
  - Your data:
      - reference/inputs.md
      - reference/fields.md
      - reference/weather.md
      - reference/schedules.md
  - Interfaces:
      - reference/commands.md
      - reference/python.md
      - reference/http.md
  - Inside:
      - Methods:
          - methods/net.md
          - methods/outlook.md
          - methods/recovery-search.md
          - methods/apron-planning.md
          - methods/petri-net.md
          - methods/first-estimate.md
          - methods/amga-bp.md
          - methods/cnn-lstm-att.md
          - methods/service-time-network.md
          - methods/random-sets.md
          - methods/lasso-forest.md
      - architecture.md
