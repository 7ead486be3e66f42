- id: tosa-validate
  name: tosa-schema validate
  description: Names every fault in TOSA graphs, as binaries, JSON, MLIR text or ExecuTorch programs.
  entry: tosa-schema validate --skip-others
  language: python
  files: (?i)\.(tosa|mlir|json|json5|jsonc|pte|bpte)$
  require_serial: true  # the command has workers of its own
