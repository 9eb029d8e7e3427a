sdk_sources += files(
  'accesses.c',
  'file_kind.c',
  'places.c',
)
