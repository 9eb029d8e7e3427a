redact_sources = files(
  'finder.c',
  'known_values.c',
  'redactor.c',
  'secret_name.c',
)
