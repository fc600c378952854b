# It checks the specs that changed. A table or a lock can have any name, so to catch a change to one of those, set
# args: [cost.yaml], pass_filenames: false and always_run: true.
- id: costspec-validate
  name: costspec validate
  description: Check cost tables against the language, their label sets and their locks.
  entry: costspec validate --strict
  language: python
  files: (^|/|\.)cost\.ya?ml$
