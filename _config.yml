title: Thyroid laboratory data
author: The thyrolib developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.venv, _build, .github, .pytest_cache, "**.ipynb_checkpoints"]

# The one place that holds the repository's address. Binder and source buttons follow it.
repository:
  url: https://github.com/thyrolib/thyrolib
  branch: main

execute:
  execute_notebooks: cache
  exclude_patterns: ["*nhanes*"]  # stored with their outputs; `make refresh` executes them
  stderr_output: remove-warn  # with -W, a stray warning or log line fails the build
  timeout: 600

launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

html:
  use_repository_button: true
  extra_footer: Code under the MIT licence, prose under CC BY 4.0.

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    alt_text: book/_ext
    api_entries: book/_ext
    execution_cache: book/_ext
    glossary_links: book/_ext
    no_thebe: book/_ext
  config:
    add_module_names: false
    autodoc_typehints: none
    default_role: code
    html_context:
      default_mode: auto
    html_css_files: [book.css]
    html_js_files: [tables.js]
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: []
    mathjax_path: mathjax/tex-svg-full.js  # hospital networks often block CDNs
    myst_heading_anchors: 3
    napoleon_use_ivar: true
    nb_execution_show_tb: true
    nb_render_markdown_format: myst
    toc_object_entries_show_parents: hide
    use_multitoc_numbering: false  # each part counts from 1, as its files do
