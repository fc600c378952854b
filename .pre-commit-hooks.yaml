- id: costspec-validate
  name: costspec validate
  description: Check cost tables against the language and their label sets.
  entry: costspec validate --strict
  language: python
  files: (^|/|\.)cost\.ya?ml$
