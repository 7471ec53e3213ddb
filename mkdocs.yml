site_name: Ritz
site_description: Verified eigenpairs of large matrices, on CPUs and NVIDIA GPUs
site_dir: build-site/html
use_directory_urls: false # so that the site opens from a folder
strict: true
hooks: [scripts/site_files.py]

theme:
  name: mkdocs
  highlightjs: false # it would load from another site

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - Installing: install.md
      - From a part to its modes: tutorials/engineer.md
      - First steps in Python: tutorials/python.md
      - First steps in C: tutorials/c.md
      - From SciPy, ARPACK or SLEPc: migrating.md
  - Structures:
      - modes.md
      - meshes.md
      - design.md
      - buckling.md
  - Eigenproblems:
      - Eigenvalues of a matrix: eig.md
      - dense.md
      - nonsymmetric.md
      - pencils.md
      - complex.md
      - svd.md
  - Data:
      - cluster.md
      - pca.md
  - The sparse toolkit:
      - solve.md
      - preconditioners.md
      - formats.md
      - algebra.md
  - Interfaces:
      - files.md
      - python.md
      - library.md
      - mpi.md
  - How it works:
      - verification.md
      - methods.md
      - jacobi.md
      - performance.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/c.md
      - glossary.md
      - CHANGELOG.md
  - Developing:
      - CONTRIBUTING.md
      - architecture.md
