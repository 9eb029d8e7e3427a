sdk_sources += files(
  'accesses.c',
  'file_kind.c',
  'folder_moves.c',
  'ledger.c',
  'places.c',
)
