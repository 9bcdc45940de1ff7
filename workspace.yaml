load_from:
  - python_file:
      relative_path: assets/definitions.py
      attribute: defs
      location_name: taste
