select_sources = files(
  'comparison.c',
  'coverage.c',
  'expression.c',
  'operand.c',
  'path.c',
  'pattern.c',
  'preview.c',
  'scanner.c',
  'selection.c',
  'subtree.c',
)
