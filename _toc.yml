format: jb-book
root: book/index
parts:
  - caption: "Part I: Reference intervals"
    numbered: 1
    chapters:
      - file: notebooks/intervals/01_data
      - file: notebooks/intervals/02_partitioning
      - file: notebooks/intervals/03_direct_standard
      - file: notebooks/intervals/04_indirect_methods
      - file: notebooks/intervals/05_model_based_methods
      - file: notebooks/intervals/06_comparison
      - file: notebooks/intervals/07_mixture
      - file: notebooks/intervals/08_age
      - file: notebooks/intervals/09_nhanes
      - file: notebooks/intervals/10_garvan
      - file: notebooks/intervals/11_own_data
      - file: notebooks/intervals/12_pregnancy
      - file: notebooks/intervals/13_companions_nhanes
  - caption: "Part II: Screening"
    numbered: 1
    chapters:
      - file: notebooks/screening/01_records
      - file: notebooks/screening/02_validation
      - file: notebooks/screening/03_experiments
      - file: notebooks/screening/04_explanation
      - file: notebooks/screening/05_site_confounding
      - file: notebooks/screening/06_in_practice
      - file: notebooks/screening/07_nhanes
      - file: notebooks/screening/08_own_data
  - caption: "Part III: A Bayesian cutoff"
    numbered: 1
    chapters:
      - file: notebooks/cutoff/01_step_model
      - file: notebooks/cutoff/02_mcmc
      - file: notebooks/cutoff/03_study
      - file: notebooks/cutoff/04_threshold
      - file: notebooks/cutoff/05_published_figures
      - file: notebooks/cutoff/06_garvan
      - file: notebooks/cutoff/07_own_data
      - file: notebooks/cutoff/08_adjusted
  - caption: Reference
    chapters:
      - file: book/running_locally
      - file: book/command
      - file: book/report
      - file: book/screen
      - file: book/api/intervals
      - file: book/api/screening
      - file: book/api/cutoff
      - file: book/api/data
      - file: book/benchmarks
        sections:
          - file: book/benchmarks/intervals
          - file: book/benchmarks/reading
          - file: book/benchmarks/report
          - file: book/benchmarks/screening
          - file: book/benchmarks/cutoff
      - file: book/paper_map
      - file: book/glossary
      - file: book/references
