message_sources = files(
  'builder.c',
  'message.c',
  'slab.c',
  'value.c',
)
